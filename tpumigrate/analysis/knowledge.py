"""Everything that the first pass learned, as the rules see it."""

from dataclasses import dataclass
from typing import Any

from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions


@dataclass(frozen=True)
class Knowledge:
    project: Project
    versions: Versions
    answers: dict[str, Any]
    """By survey name."""
