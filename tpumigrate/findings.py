"""What a migration has to say about one place in one file."""

from dataclasses import dataclass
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
