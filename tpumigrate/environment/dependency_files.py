"""Files that list a project's dependencies."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tpumigrate.environment.requirements import TENSORFLOW_PACKAGES, is_requirements_list, pins_in

_MANIFESTS = ("setup.py", "setup.cfg", "pyproject.toml", "environment.y*ml", "Pipfile")


@dataclass(frozen=True)
class DependencyFile:
    path: Path
    lines: list[str]

    @property
    def folder(self) -> Path:
        """The folder whose code these dependencies are for."""
        parent = self.path.parent
        return parent.parent if parent.name == "requirements" else parent


def is_dependency_file(path: Path) -> bool:
    return is_requirements_list(path) or any(fnmatch(path.name, name) for name in _MANIFESTS)


def pinned_versions(files: Iterable[DependencyFile]) -> dict[Path, str]:
    """By folder, `tf1` or `tf2` where the pins there agree."""
    found: dict[Path, set[str]] = {}
    for file in files:
        for pin in pins_in(file.path, file.lines):
            if pin.name in TENSORFLOW_PACKAGES and (version := pin.written_for):
                found.setdefault(file.folder, set()).add(version)
    return {folder: versions.pop() for folder, versions in found.items() if len(versions) == 1}
