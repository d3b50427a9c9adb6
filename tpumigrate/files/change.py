"""The old and new content of one file."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Change:
    path: Path
    """Absolute."""
    old: bytes | None
    """None for a new file."""
    new: bytes
    is_support: bool = False
