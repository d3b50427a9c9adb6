"""What a project's TensorFlow pins say about the version that its code was written for."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tpumigrate.config.pin import Pin
from tpumigrate.config.settings import Version
from tpumigrate.environment.dependency import Dependency
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.releases import TF2_RELEASES
from tpumigrate.environment.versions import overlap

_BEFORE_THE_TARGETS = SpecifierSet("<2.15")


def pins_by_folder(files: Iterable[DependencyFile]) -> dict[Path, Pin]:
    """Every folder that has a dependency file gets an entry."""
    found: dict[Path, list[Dependency]] = defaultdict(list)
    for file in files:
        found[file.folder] += (each for each in file.dependencies if each.is_tensorflow)
    pins = {}
    for folder, dependencies in found.items():
        versions = {version for each in dependencies if (version := _only_version(each))}
        is_a_target = any(map(_is_a_target, dependencies))
        pins[folder] = Pin(versions.pop() if len(versions) == 1 else None, is_a_target)
    return pins


def _is_a_target(dependency: Dependency) -> bool:
    admits_older = overlap(dependency.versions, _BEFORE_THE_TARGETS)
    return dependency.written_for == "tf2" and not admits_older


def _only_version(dependency: Dependency) -> Version | None:
    """None for `>=1.15`, under which people wrote either."""
    if dependency.written_for == "tf2":
        return "tf2"
    admits_tf2 = any(dependency.versions.filter(TF2_RELEASES))
    return None if admits_tf2 else "tf1"
