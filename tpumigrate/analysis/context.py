"""What the rules know about the project around the file that they edit."""

from pathlib import Path
from typing import Any, NamedTuple

from tpumigrate.analysis.keras_programs import KERAS_PROGRAMS
from tpumigrate.analysis.placement import PLACEMENT
from tpumigrate.analysis.placement.result import Placement
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.project_analysis import ProjectAnalysis
from tpumigrate.analysis.versions import Versions
from tpumigrate.config.settings import Target


class ProjectContext(NamedTuple):
    project: Project
    versions: Versions
    answers: dict[str, Any]
    """By the name of the analysis."""
    is_first_pass: bool = True

    def with_placement(self, placement: dict[Path, Placement]) -> "ProjectContext":
        return self._replace(answers=self.answers | {PLACEMENT.name: placement})


def analyses_for(target: Target) -> list[ProjectAnalysis[Any, Any]]:
    analyses: list[ProjectAnalysis[Any, Any]] = [PLACEMENT, KERAS_PROGRAMS]
    return [analysis for analysis in analyses if target in analysis.targets]
