"""Questions about the whole project that rules need answered before any file is edited."""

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
    """Runs if `context.py` lists it. Facts and answers cross processes, so they must pickle."""

    name: str
    collect: Callable[[Module], Fact]
    """Looks at one file, in a worker process."""
    conclude: Callable[[Project, Versions, dict[Path, Fact]], Answer]
    targets: tuple[Target, ...] = ("estimator", "keras")
