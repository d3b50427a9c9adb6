"""`_record.py`, in which a copy of the support package records its version and its files' hashes.

It is a Python file because packaging and `.gitignore` files often drop every other kind.
"""

import ast
from dataclasses import dataclass, field

from tpumigrate.config.settings import Target
from tpumigrate.files.support_files import Hashes

FORMAT = 1
_DOCSTRING = '"""Written here by tpumigrate, which reads it to tell the files that you edited."""'


class DamagedRecord(ValueError):
    """The record cannot be read, as after a merge conflict."""


@dataclass(frozen=True)
class Record:
    version: int
    """The version of the support code."""
    target: Target = "estimator"
    """The target that the shims were generated for."""
    hashes: Hashes = field(default_factory=dict)
    """The hash of each file as tpumigrate wrote it."""
    format: int = FORMAT

    def render(self) -> str:
        lines = [
            _DOCSTRING,
            "",
            f"FORMAT = {self.format}",
            f"VERSION = {self.version}",
            f'TARGET = "{self.target}"',
            "HASHES = {",
            *(f'    "{file}": "{self.hashes[file]}",' for file in sorted(self.hashes)),
            "}",
        ]
        return "\n".join(lines) + "\n"


def parse_record(data: bytes) -> Record:
    """Read a record without running it. Of a later format, only the format's number is read."""
    try:
        values = {
            ast.unparse(statement.targets[0]): statement.value
            for statement in ast.parse(data).body
            if isinstance(statement, ast.Assign)
        }
        if (found := ast.literal_eval(values["FORMAT"])) > FORMAT:
            return Record(version=0, format=found)
        version, target, hashes = (
            ast.literal_eval(values[name]) for name in ("VERSION", "TARGET", "HASHES")
        )
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError) as error:
        raise DamagedRecord from error
    is_valid = (
        isinstance(version, int)
        and target in ("estimator", "keras")
        and isinstance(hashes, dict)
        and all(isinstance(value, str) and value.isalnum() for value in hashes.values())
    )
    if not is_valid:
        raise DamagedRecord
    return Record(version, target, hashes)
