"""Questions about the whole project that rules need answered before any file is edited."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions
from tpumigrate.settings import Target

Fact = TypeVar("Fact")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Survey(Generic[Fact, Answer]):
    """A module of this package that defines `SURVEY` is run; facts and answers must pickle."""

    name: str
    collect: Callable[[Module], Fact]
    """Looks at one file, in a worker process."""
    conclude: Callable[[Project, Versions, dict[Path, Fact]], Answer]
    targets: tuple[Target, ...] = ("estimator", "keras")


@cache
def surveys_for(target: Target) -> list[Survey[Any, Any]]:
    names = (found.name for found in pkgutil.iter_modules(__path__, f"{__name__}."))
    surveys = (getattr(importlib.import_module(name), "SURVEY", None) for name in names)
    return [survey for survey in surveys if survey and target in survey.targets]
