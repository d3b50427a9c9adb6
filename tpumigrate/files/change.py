"""The old and new content of one file, and the finding behind each edit."""

from dataclasses import dataclass, field
from pathlib import Path

from tpumigrate.findings import Finding


@dataclass(frozen=True, order=True)
class Edit:
    """Replaces the old lines from `start` up to `stop`, counted from 1.

    If the two are equal, it inserts lines before that one.
    """

    start: int
    stop: int
    finding: Finding


@dataclass(frozen=True)
class Change:
    """The contents are compared but not hashed, since they may be large."""

    path: Path
    """Absolute."""
    old: bytes | None = field(hash=False)
    """None for a new file."""
    new: bytes = field(hash=False)
    is_support: bool = False
    edits: tuple[Edit, ...] = field(default=(), compare=False)
    removes: bool = False
    """True if the file is deleted. `new` is then empty."""
