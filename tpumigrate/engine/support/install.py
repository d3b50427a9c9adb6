"""Gives every import of the support package a current copy, or a forwarder to one."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tpumigrate.analysis.project import Project
from tpumigrate.codemods.support_package import SUPPORT_PACKAGE
from tpumigrate.config.rules import selects
from tpumigrate.config.settings import Settings, Target
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.support.bundle import (
    bundle,
    depends_on_target,
    estimator_only_files,
    files_loaded_by,
    text_of,
)
from tpumigrate.engine.support.copy_location import CopyLocations
from tpumigrate.engine.support.folder import SupportFolder
from tpumigrate.engine.support.forwarder import render_forwarder
from tpumigrate.engine.support.messages import Reporter
from tpumigrate.engine.support.renewal import Renewal, module_name, plan_renewal
from tpumigrate.engine.support.support_imports import SupportImport, support_imports
from tpumigrate.files.change import Change
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.selection import Selection
from tpumigrate.files.support_files import INIT


def update_support(
    project: Project,
    inventory: Inventory,
    selection: Selection,
    imported: Mapping[Path, set[str]],
    settings: Settings,
) -> list[Outcome]:
    """Add and renew support files. `imported` holds the modules that each file's edits import."""
    if selects(settings.ignore, SUPPORT_PACKAGE.name, SUPPORT_PACKAGE.kind):
        return []
    imports = list(support_imports(project, imported, set(inventory.support_folders)))
    outcome = Outcome()
    if inventory.in_memory:
        for path in {each.importer for each in imports if each.is_new}:
            Reporter(outcome, project.root).not_on_disk(path)
    elif imports or inventory.support_folders:
        _Installer(project, inventory.support_folders, imports, selection, settings, outcome).run()
    return [outcome]


class _Installer:
    def __init__(
        self,
        project: Project,
        existing: Sequence[Path],
        imports: Sequence[SupportImport],
        selection: Selection,
        settings: Settings,
        outcome: Outcome,
    ) -> None:
        self._project, self._selection, self._settings = project, selection, settings
        self._outcome, self._report = outcome, Reporter(outcome, project.root)
        self._imports: dict[Path, list[SupportImport]] = defaultdict(list)
        for each in imports:
            self._imports[each.folder].append(each)
        # A link to another support folder needs nothing of its own.
        paths = (p for p in existing if not (p.is_symlink() and p.resolve() in existing))
        self._folders = {path: SupportFolder(path) for path in sorted({*paths, *self._imports})}
        importers = (each.importer for each in imports)
        self._locations = CopyLocations(project, self._folders.values(), importers, selection)

    def run(self) -> None:
        groups: dict[Path, list[SupportFolder]] = defaultdict(list)
        for path, folder in self._folders.items():
            groups[self._locations.copy_for(path)].append(folder)
        served: dict[SupportFolder, list[SupportFolder]] = {}
        due: set[SupportFolder] = set()
        for path, folders in groups.items():
            copy = self._folders.get(path) or SupportFolder(path)
            is_due = any(map(self._is_due, folders))
            separate = self._separate_copies(copy, folders, report=is_due)
            served[copy] = [folder for folder in folders if folder not in separate]
            served |= {folder: [folder] for folder in separate}
            due.update([copy, *filter(self._is_due, separate)] if is_due else [])
        for copy, folders in served.items():
            others = self._from_other_copies(copy, served, report=copy in due)
            if copy in due or any(each.is_new for each in others):
                self._update(copy, folders, others)
        self._report.ignored_by_git(self._outcome.changes)

    def _is_due(self, folder: SupportFolder) -> bool:
        """Whether this run is asked to deal with a folder.

        A `--select` that leaves this rule out still gets what the selected rules' edits import.
        """
        imports = self._imports[folder.path]
        paths = (folder.path, *(each.importer for each in imports))
        is_selected = any(map(self._selection.includes, paths))
        is_enabled = SUPPORT_PACKAGE.is_enabled(self._settings)
        return (is_selected and is_enabled) or any(each.is_new for each in imports)

    def _separate_copies(
        self, copy: SupportFolder, folders: list[SupportFolder], report: bool
    ) -> list[SupportFolder]:
        """The other copies that cannot become forwarders without changing what programs do."""
        others = [folder for folder in folders if folder.is_copy and folder is not copy]
        if not others:
            return []
        shared = self._plan(copy, folders, [])
        reasons = {folder: self._why_separate(folder, shared) for folder in others}
        for folder, reason in reasons.items():
            if reason and report:
                self._report.separate_copy(folder, copy, reason)
        return [folder for folder in others if reasons[folder]]

    def _why_separate(self, folder: SupportFolder, shared: Renewal) -> str | None:
        loaded = {f for each in self._imports[folder.path] for f in files_loaded_by(each.name)}
        if folder.is_newer or shared.folder.is_newer:
            return "a later tpumigrate wrote one of them"
        if folder.edited:
            return "it has edited files"
        if folder.is_linked(INIT) or self._selection.excludes(folder.path / INIT):
            return "it is excluded, or is a symbolic link"
        if folder.files.keys() & {*shared.kept, *shared.folder.edited}:
            return "that one has files that are edited, or cannot be renewed"
        if loaded & folder.files.keys() - shared.texts.keys():
            return "the project imports a module that only it has"
        if self._settings.target != "keras" and folder.target not in (None, shared.target):
            return "their shims are for different targets"
        return None

    def _from_other_copies(
        self, copy: SupportFolder, served: Mapping[SupportFolder, list[SupportFolder]], report: bool
    ) -> list[SupportImport]:
        """Imports that belong to another copy, but may find this one first on `sys.path`."""
        if len(served) == 1:
            return []
        own = (each.importer for each in self._imports_of(served[copy]))
        program = self._project.programs_with(own)
        found = []
        for other in served.keys() - {copy}:
            imports = [each for each in self._imports_of(served[other]) if each.importer in program]
            if imports and report:
                self._report.loaded_together(copy, other)
            found += [each for each in imports if each.is_top_level]
        return found

    def _imports_of(self, folders: Iterable[SupportFolder]) -> list[SupportImport]:
        return [each for folder in folders for each in self._imports[folder.path]]

    def _plan(
        self, copy: SupportFolder, folders: list[SupportFolder], more: list[SupportImport]
    ) -> Renewal:
        names = {each.name for each in [*self._imports_of(folders), *more]}
        # What a copy held stays available, in case it is imported in a way that cannot be seen.
        merged = [folder for folder in folders if folder.is_copy and folder is not copy]
        held = (file for folder in merged for file in folder.files)
        names.update(module_name(file) for file in held if text_of(file, "keras") is not None)
        # A run for the default target does not take a keras project back.
        targets = (folder.target for folder in [copy, *merged] if folder.target)
        target: Target = "keras" if self._settings.target == "keras" else next(targets, "estimator")
        return plan_renewal(copy, names, target, self._selection)

    def _update(
        self, copy: SupportFolder, folders: list[SupportFolder], more: list[SupportImport]
    ) -> None:
        imports = self._imports_of(folders)
        if not (imports or copy.is_copy or any(folder.is_copy for folder in folders)):
            return
        renewal = self._plan(copy, folders, more)
        self._outcome.changes += renewal.changes
        self._report.renewal(renewal, imports)
        self._report.outside_current_folder(renewal)
        for folder in folders:
            if folder is not copy and (folder.files or self._is_due(folder)):
                self._forward(folder, copy)
            if folder.files and os.path.lexists(f"{folder.path}.py"):
                self._report.hides_module(folder)
        self._check_packaging(renewal, imports)
        if renewal.target == "keras":
            self._check_estimator_users(folders)
        if self._settings.target == "keras":
            self._check_estimator_only_imports(imports)

    def _check_estimator_only_imports(self, imports: list[SupportImport]) -> None:
        """Report what a run for the estimator target imported, and the keras target cannot load."""
        loaded = {(each.importer, file) for each in imports for file in files_loaded_by(each.name)}
        for importer, file in sorted(loaded):
            if file in estimator_only_files() and self._selection.includes(importer):
                self._report.needs_estimator(importer, file, estimator_only_files()[file])

    def _check_estimator_users(self, folders: list[SupportFolder]) -> None:
        """Report the files that stay on the estimator target while their shims do not."""
        was_for_estimator = any(f.is_copy and f.target == "estimator" for f in folders)
        for each in self._imports_of(folders):
            if self._settings.target == "keras":
                stays = was_for_estimator and not self._selection.includes(each.importer)
            else:
                stays = each.is_new
            if stays and any(map(depends_on_target, bundle([each.name], "keras")[0])):
                self._report.uses_keras_shim(each.importer)

    def _check_packaging(self, renewal: Renewal, imports: list[SupportImport]) -> None:
        """Report the support packages that installed code needs and would not find."""
        copy = renewal.folder.path
        distribution = self._locations.distribution_of(copy) if imports else None
        if distribution is None:
            return
        needed = {each.folder for each in imports if distribution.ships_file(each.importer)}
        in_scripts = [each for each in imports if each.importer in distribution.scripts]
        if needed or in_scripts:
            needed.update((copy / file).parent for file in renewal.texts)
        # An installed script has left its folder, so only a top-level package can serve it.
        at_top = [f for f in (copy, *self._folders) if distribution.dotted(f) == copy.name]
        if not (copy in at_top or any(map(distribution.ships_package, at_top))):
            for script in sorted({each.importer for each in in_scripts if each.is_top_level}):
                self._report.installed_script(script, copy.name, distribution.dotted(copy))
        inside = [folder for folder in needed if distribution.dotted(folder)]
        if missing := [folder for folder in inside if not distribution.ships_package(folder)]:
            self._report.not_shipped(distribution, missing)
        elif inside and distribution.is_computed:
            self._report.may_not_be_shipped(distribution, inside)

    def _forward(self, folder: SupportFolder, copy: SupportFolder) -> None:
        if not (folder.files or self._imports[folder.path]):
            return
        path, old = folder.path / INIT, folder.files.get(INIT)
        if folder.forwards_to != copy.path:
            is_kept = old is not None and (INIT in folder.edited or self._selection.excludes(path))
            if is_kept or folder.is_linked(INIT):
                self._report.wrong_forwarder(folder, copy)
                return
            new = render_forwarder(folder.path, copy.path)
            self._outcome.changes.append(Change(path, old, new, is_support=True))
        self._report.unused_beside_forwarder(folder, copy)
