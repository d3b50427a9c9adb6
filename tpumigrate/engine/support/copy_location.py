"""Chooses the folder that holds the one copy of the support package.

The choice depends on the whole project and never on the paths being migrated, so it is the same
whichever folder is migrated first. A copy that exists stays where it is, if that place will do.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.project import Project
from tpumigrate.analysis.support_location import Home, home_for, package_name
from tpumigrate.engine.support.distribution import Distribution, read_distribution
from tpumigrate.engine.support.folder import SupportFolder
from tpumigrate.files.discovery import is_project
from tpumigrate.files.selection import Selection
from tpumigrate.files.support_files import INIT, is_support_folder

_SELDOM_SHIPPED = {"benchmarks", "docs", "examples", "scripts", "test", "tests", "tools"}


class _Package(NamedTuple):
    """A top-level package. The one that sorts first is the best place for the copy."""

    is_seldom_shipped: bool
    is_dependent: bool
    """It imports another, which is then installed wherever this one is, and can serve both."""
    negated_size: int
    path: Path


class CopyLocations:
    """A subproject is the root, or a folder below it that is a project itself."""

    def __init__(
        self,
        project: Project,
        folders: Iterable[SupportFolder],
        importers: Iterable[Path],
        selection: Selection,
    ) -> None:
        """`folders` are the support folders on disk, and `importers` the files that use one."""
        self._project, self._folders, self._selection = project, list(folders), selection
        self._subprojects = {project.root: project.root}
        self._distributions: dict[Path, Distribution | None] = {}
        self._copies: dict[Path, Path] = {}
        self._without_excluded: set[Path] = set()
        """Subprojects whose best place is excluded. Elsewhere an exclusion may be for one run."""
        self._users: dict[Path, list[Path]] = defaultdict(list)
        """By subproject, the files that need the support package or may come to need it."""
        for path in sorted({*project.tensorflow_files, *importers}, key=lambda path: path.parts):
            self._users[self._subproject(path.parent)].append(path)

    def copy_for(self, folder: Path) -> Path:
        """The copy that a support folder should be, or should forward to."""
        return self._copy_of(self._subproject(folder.parent))

    def distribution_of(self, path: Path) -> Distribution | None:
        is_inside = self._project.root in path.parents
        return self._distribution(self._subproject(path.parent)) if is_inside else None

    def _subproject(self, folder: Path) -> Path:
        if folder not in self._subprojects:
            is_top = is_project(folder)
            self._subprojects[folder] = folder if is_top else self._subproject(folder.parent)
        return self._subprojects[folder]

    def _distribution(self, subproject: Path) -> Distribution | None:
        if subproject not in self._distributions:
            self._distributions[subproject] = read_distribution(subproject)
        return self._distributions[subproject]

    def _copy_of(self, subproject: Path) -> Path:
        if subproject not in self._copies:
            copy = self._choose(subproject)
            if self._selection.excludes(copy / INIT):
                self._without_excluded.add(subproject)
                copy = self._choose(subproject)
            self._copies[subproject] = copy
        return self._copies[subproject]

    def _choose(self, subproject: Path) -> Path:
        name, distribution = package_name(self._project), self._distribution(subproject)
        ranked = self._packages(subproject)
        here = [f for f in self._folders if self._subproject(f.path.parent) == subproject]
        copies = [folder for folder in here if folder.is_copy and not folder.is_linked(INIT)]
        only_copy = [folder.path for folder in copies if len(copies) == 1]
        if distribution:
            packages = [package.path for package in ranked]
            at_top = (p for p in packages if "." not in distribution.dotted(p))
            shipped = [p for p in at_top if self._is_package(p) and distribution.ships_package(p)]
            best = next(iter(shipped or packages), subproject) / name
            allowed = set(shipped or [subproject])
            existing = (*_in_use(here, best), *only_copy)
            return next((path for path in existing if allowed & set(path.parents)), best)
        independent = [package.path for package in ranked if not package.is_dependent]
        best = (independent[0] if len(independent) == 1 else self._above_all(subproject)) / name
        if in_use := next(_in_use(here, best), None):
            return self.copy_for(in_use) if self.distribution_of(in_use) else in_use
        return self._shared(subproject) or next(iter(only_copy), best)

    def _above_all(self, subproject: Path) -> Path:
        """The innermost folder that holds every place where the subproject looks for the copy."""
        homes = [home_for(self._project, path).folder.parent for path in self._counted(subproject)]
        return max(subproject, Path(os.path.commonpath(homes or [subproject])))

    def _counted(self, subproject: Path) -> list[Path]:
        is_narrowed = subproject in self._without_excluded
        return self._editable(subproject) if is_narrowed else self._users[subproject]

    def _editable(self, subproject: Path) -> list[Path]:
        return [path for path in self._users[subproject] if not self._selection.excludes(path)]

    def _shared(self, subproject: Path) -> Path | None:
        """Code that is never installed uses the copy of a distribution that is nested in it.

        That is one which it imports, or which holds more of the TensorFlow code than it does.
        """
        own = self._users[subproject]
        if len(self._users) == 1:
            return None
        imported = Counter(
            self._subproject(file.parent) for path in own for file in self._project.imports[path]
        )
        nested = [
            folder
            for folder, users in self._users.items()
            if subproject in folder.parents and (imported[folder] or len(users) > len(own))
            if self._distribution(folder) and not (folder / ".git").exists()
            if self._editable(folder)
        ]
        best = max(nested, key=lambda f: (imported[f], len(self._users[f])), default=None)
        return best and self._copy_of(best)

    def _packages(self, subproject: Path) -> list[_Package]:
        """The top-level packages that use TensorFlow, the best place for the copy first."""
        homes: dict[Home, list[Path]] = defaultdict(list)
        for path in self._counted(subproject):
            homes[home_for(self._project, path)].append(path)
        members: dict[Path, list[Path]] = defaultdict(list)
        for home, paths in homes.items():
            if top := self._top_package(home, subproject):
                members[top] += paths
        packages = []
        for top, paths in members.items():
            imported = set[Path]().union(*(self._project.imports[path] for path in paths))
            outside = (f for f in {file.parent for file in imported} if not f.is_relative_to(top))
            is_dependent = any(
                up in members for folder in outside for up in (folder, *folder.parents)
            )
            packages.append(_Package(top.name in _SELDOM_SHIPPED, is_dependent, -len(paths), top))
        return sorted(packages)

    def _top_package(self, home: Home, subproject: Path) -> Path | None:
        folder = home.folder.parent
        if not (self._is_package(folder) or "." in home.package):
            return None
        # Beside a `setup.py`, an `__init__.py` is not the top of what gets installed.
        outermost = subproject if self._distribution(subproject) else subproject.parent
        while outermost in folder.parent.parents and self._is_package(folder.parent):
            folder = folder.parent
        return folder if folder.is_relative_to(subproject) else None

    def _is_package(self, folder: Path) -> bool:
        return self._project.layout.is_package(folder)


def _in_use(folders: list[SupportFolder], preferred: Path) -> Iterator[Path]:
    """The copies that an earlier run chose: those that are forwarded to, then the recorded ones."""
    forwarded = Counter(folder.forwards_to for folder in folders if folder.forwards_to)
    targets = (path for path, _ in forwarded.most_common() if is_support_folder(path))
    recorded = [folder for folder in folders if folder.record]
    recorded.sort(key=lambda folder: folder.path != preferred)
    for folder in chain(map(SupportFolder, targets), recorded):
        if folder.is_copy and not folder.is_linked(INIT):
            yield folder.path
