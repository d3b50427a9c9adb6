"""The part of a project that needs the target's TensorFlow, and what that part imports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tpumigrate.analysis.context import ProjectContext
from tpumigrate.analysis.facts import Import
from tpumigrate.analysis.project import reachable
from tpumigrate.codemods.file_rules import FILE_ERROR
from tpumigrate.config.settings import Hardware, Target
from tpumigrate.config.support import PACKAGE, TRAINER
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.programs import is_hub_bridge, outside_imports
from tpumigrate.engine.support.bundle import bundle
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.releases import TENSORFLOW_VERSIONS
from tpumigrate.environment.targets import Platform, packages_for, platform_for
from tpumigrate.names.spelling import is_within, support_name


class MigratedCode:
    def __init__(
        self,
        original: ProjectContext,
        migrated: Mapping[Path, Outcome],
        files: Sequence[DependencyFile],
        target: Target,
    ) -> None:
        self._project, self._target = original.project, target
        tf1 = {path for path, version in original.versions.of.items() if version == "tf1"}
        if target == "keras":
            tf1.update(_migrated_to_keras(original, files))
        self._selected = {
            path: outcome
            for path, outcome in migrated.items()
            if all(finding.rule != FILE_ERROR.name for finding in outcome.findings)
        }
        self.outcomes = {
            path: outcome
            for path, outcome in self._selected.items()
            if path in tf1 or _has_new_api(outcome, target)
        }
        self.folders = folders_above(self.outcomes)
        """Those that hold such a file, at any depth."""
        # Also in files that are not selected: an earlier run may have migrated them.
        written = (name for name in self._project.imported_names if PACKAGE in name)
        self.uses_hub_modules = uses_hub_modules([*written, *self._added(self.outcomes)])

    def packages(self, folder: Path | None = None) -> list[str]:
        """What the migration itself adds to the needs of the code in a folder."""
        below = (path for path in self.outcomes if folder is None or folder in path.parents)
        return packages_added(self._added(below), self._target)

    def platform(self, hardware: Hardware | None, files: Sequence[DependencyFile]) -> Platform:
        pins = (pin for file in files for pin in file.dependencies)
        return platform_for(self._target, hardware, pins, self.uses_hub_modules)

    def sharing_an_environment(self, files: Sequence[DependencyFile]) -> set[Path]:
        """These files, and other selected TensorFlow code that has no dependency file of its own.

        A migration takes away much of the evidence for a file's version, so a later run finds
        other files to be migrated code. This set stays the same.
        """
        apart = {file.folder for file in files} - self.folders if self.outcomes else set()
        project, selected = self._project, self._selected.keys()
        others = project.tensorflow_files & selected
        paths = {*self.outcomes, *(p for p in others if not apart or apart.isdisjoint(p.parents))}
        # A script that only loads such code has no version of its own.
        loaders = reachable(project.importers, paths & project.facts.keys())
        return paths | (loaders - project.tensorflow_files) & selected

    def packages_of(self, paths: set[Path]) -> list[str]:
        """As `packages`, whichever run wrote the imports."""
        written = self._project.imported_by(paths & self._project.facts.keys())
        names = {support_name(name) or name for name in written}
        return packages_added(names | self._added(paths), self._target)

    def outside_imports(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Import]]:
        """Of the programs that the files are part of. An import with a fallback is left out."""
        return outside_imports(self._project, self.programs_with(paths))

    def programs_with(self, paths: Iterable[Path]) -> set[Path]:
        return self._project.programs_with(self._project.facts.keys() & paths)

    def source_folders(self) -> set[Path]:
        return set(self._project.layout.folders())

    def has_module_named(self, name: str) -> bool:
        return self._project.layout.has_module_named(name)

    def _added(self, paths: Iterable[Path]) -> set[str]:
        return {name for path in paths for name in self._selected[path].imported}


def packages_added(imported: Iterable[str], target: Target) -> list[str]:
    return packages_for(bundle(imported, target)[1], target)


def uses_hub_modules(imported: Iterable[str]) -> bool:
    return any(map(is_hub_bridge, imported))


def folders_above(paths: Iterable[Path]) -> set[Path]:
    return {up for folder in {path.parent for path in paths} for up in (folder, *folder.parents)}


def _migrated_to_keras(original: ProjectContext, files: Sequence[DependencyFile]) -> Iterator[Path]:
    """Code that needed no switch to v1 behaviour shows its past only by `compat.v1` and our pin."""
    ours = TENSORFLOW_VERSIONS["keras"]
    folders = {
        file.folder
        for file in files
        for pin in file.dependencies
        if pin.is_no_deps or (pin.is_tensorflow and pin.versions == ours)
    }
    for path, facts in original.project.facts.items() if folders else ():
        is_undecided = original.versions.of.get(path) is None
        if is_undecided and "v1" in facts.evidence.imports_compat and folders & {*path.parents}:
            yield path


def _has_new_api(outcome: Outcome, target: Target) -> bool:
    """TensorFlow 2 code that only had a hazard fixed still runs on the release that it did."""
    fixes = {f.rule for f in outcome.findings if f.kind == "api" and f.status == "fixed"}
    trains = target == "keras" and any(is_within(name, TRAINER) for name in outcome.imported)
    return trains or "tf-keras" in fixes or bool(fixes and outcome.imported)
