"""What a migration has to say about one place in one file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["api", "tpu", "file"]
Status = Literal["fixed", "manual", "note"]


@dataclass(frozen=True, order=True)
class Finding:
    """`line` and `column` count from 1, in characters of the original file."""

    path: str
    line: int
    column: int
    rule: str
    kind: Kind
    status: Status
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.rule} {self.message}"


def display_path(path: Path) -> str:
    """Relative to the current folder if it is inside it."""
    here = os.getcwd()
    relative = "." if str(path) == here else str(path).removeprefix(here.rstrip(os.sep) + os.sep)
    return relative.replace(os.sep, "/")
