"""The form of an analysis that needs to see the whole project."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions
from tpumigrate.config.settings import Target

Fact = TypeVar("Fact")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class ProjectAnalysis(Generic[Fact, Answer]):
    """An analysis in two steps, which runs if `analyses_for` in `context.py` lists it.

    What the steps return is sent between processes, so it must pickle.
    """

    name: str
    collect: Callable[[Module], Fact]
    """Summarizes one file, in a worker process."""
    conclude: Callable[[Project, Versions, dict[Path, Fact]], Answer]
    """Works out, from every file's summary, what rules get from `Editor.answer`."""
    targets: tuple[Target, ...] = ("estimator", "keras")
