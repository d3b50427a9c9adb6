"""What one script of a migrated project needs installed, before the migration and after it."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.facts import Import
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.config.settings import Version
from tpumigrate.config.support import PACKAGE
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.names.spelling import is_tensorflow, is_within, support_name

_IMPORT_BY_NAME = {"gin", "importlib", "pkgutil", "runpy"}


class Program(NamedTuple):
    files_before: Sequence[DependencyFile]
    files_after: Sequence[DependencyFile]
    modules: Sequence[str]
    """What the original imports from outside the project, other than TensorFlow."""
    added_packages: Sequence[str]
    uses_hub_modules: bool
    written_for: Version
    """By its code alone, whatever its dependency files say."""


class Programs(NamedTuple):
    """Keeps the analysis, so that only a run that asks for a program pays for it."""

    project: Project
    versions: Mapping[Path, Version | None]
    selected: Collection[Path]
    files: Sequence[DependencyFile]
    changed: Mapping[Path, bytes]
    added_packages: Sequence[str]
    uses_hub_modules: bool

    def started_by(self, script: Path | None) -> Program:
        """Covers all the selected files where the script does not show what it loads."""
        project = self.project
        sources = self._loaded_by([script] if script and script in project.facts else [])
        imported = {name.partition(".")[0] for name in project.imported_by(sources)}
        covered = sources
        if not sources or imported & _IMPORT_BY_NAME:
            covered = sources | self._loaded_by(project.tensorflow_files & {*self.selected})
        folders = {project.root, *(up for path in sources or covered for up in path.parents)}
        before = [file for file in self.files if file.folder in folders]
        return Program(
            before,
            [f.with_content(self.changed[f.path]) if f.path in self.changed else f for f in before],
            sorted({imported.name for _, imported in outside_imports(project, covered)}),
            self.added_packages,
            self.uses_hub_modules,
            self._written_for(script, sources or covered),
        )

    def module_file(self, name: str) -> Path | None:
        """What `python -m` runs, if only one of the project's files can be meant."""
        parts = tuple(name.split("."))
        endings = (*parts, "__main__.py"), (*parts[:-1], f"{parts[-1]}.py")
        found = [p for p in self.project.facts for end in endings if p.parts[-len(end) :] == end]
        return found[0] if len(found) == 1 else None

    def _loaded_by(self, scripts: Collection[Path]) -> set[Path]:
        """With every file that an import may mean, where that depends on `sys.path`."""
        project = self.project
        packages = (up / "__init__.py" for script in scripts for up in script.parents)
        loaded = reachable(project.imports, [*scripts, *project.facts.keys() & packages])
        unplaced = {i.name.partition(".")[0] for _, i in outside_imports(project, loaded)}
        names = set(filter(project.layout.has_module_named, unplaced))
        meant = (p for p in project.facts if names & {p.stem, p.parent.name})
        return loaded | reachable(project.imports, meant)

    def _written_for(self, script: Path | None, sources: Collection[Path]) -> Version:
        if any(self.project.facts[path].has_tf2_dataset_call for path in sources):
            return "tf2"
        shown = {version for p in sources for version in self.project.facts[p].evidence.exclusive}
        if len(shown) == 1:
            return shown.pop()
        deciding = [script] if script and script in sources else sources
        decided = set(map(self.versions.get, deciding))
        return "tf2" if "tf2" in decided and "tf1" not in decided else "tf1"


def is_hub_bridge(name: str) -> bool:
    """Whether this is the support module that migrated code imports in place of tensorflow_hub."""
    return "tf1_hub" in name and is_within(support_name(name) or name, f"{PACKAGE}.tf1_hub")


def outside_imports(project: Project, paths: Collection[Path]) -> Iterator[tuple[Path, Import]]:
    """Of packages other than TensorFlow. An import with a fallback is left out."""
    candidates = set(filter(_may_be_from_outside, project.imported_names))
    for path in filter(paths.__contains__, project.facts):
        for imported in project.facts[path].imports:
            if imported.is_tried or imported.name not in candidates:
                continue
            if is_hub_bridge(imported.name):
                yield path, replace(imported, name="tensorflow_hub")
            elif not project.locate(path, imported.name):
                yield path, imported


def _may_be_from_outside(name: str) -> bool:
    top = name.partition(".")[0]
    is_provided = top in ("", PACKAGE) or top in sys.stdlib_module_names or is_tensorflow(top)
    return is_hub_bridge(name) or not (is_provided or support_name(name))
