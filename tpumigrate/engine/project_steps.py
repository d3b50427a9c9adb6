"""The steps for one project: run the passes, then add support code and update dependencies."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from tpumigrate.analysis.context import ProjectContext
from tpumigrate.codemods.file_rules import FILE_ERROR, PLUGIN_ERROR, SYMBOLIC_LINK
from tpumigrate.config.settings import Settings
from tpumigrate.config.support import TRAINER
from tpumigrate.engine.dependencies import report_setup_scripts, update_dependencies
from tpumigrate.engine.dependency_reading import read_dependency_files
from tpumigrate.engine.installation import plan_installation
from tpumigrate.engine.migrated_code import MigratedCode
from tpumigrate.engine.migration import FileVersion, Migration, Outcome
from tpumigrate.engine.notebook_setup import update_magics
from tpumigrate.engine.passes import Passes, Progress
from tpumigrate.engine.plugins import installed_plugins
from tpumigrate.engine.programs import Programs
from tpumigrate.engine.support.install import update_support
from tpumigrate.engine.version_memory import VersionMemory
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.selection import Selection
from tpumigrate.findings import display_path
from tpumigrate.names.spelling import is_within, support_name


def migrate_project(
    migration: Migration,
    passes: Passes,
    inventory: Inventory,
    selection: Selection,
    settings: Settings,
    progress: Progress,
) -> None:
    """Add the project's changes and findings to `migration`."""
    dependency_files = read_dependency_files(inventory)
    editable = passes.editable
    memory = VersionMemory(inventory, selection, dependency_files, settings)
    original, migrated = passes.run(
        memory.decide, lambda magics: update_magics(magics, settings.target), progress
    )
    imported = {path: outcome.imported for path, outcome in migrated.items()}
    support = update_support(original.project, inventory, selection, imported, settings)
    _count_earlier_imports(original, migrated)
    code = MigratedCode(original, migrated, dependency_files, settings.target)
    dependencies = [
        *update_dependencies(inventory, dependency_files, selection, code, migrated, settings)
    ]
    scripts = report_setup_scripts(inventory, dependency_files, selection, code, settings)
    migration.versions += _versions(original, editable)
    skipped = _report_skipped(inventory, selection, settings)
    outcomes = [*migrated.values(), *support, *dependencies, scripts, skipped]
    if settings.native:
        from tpumigrate.engine.native import make_native

        native = make_native(inventory, selection, dependency_files, outcomes, settings)
        outcomes, migration.compat_v1 = [native.outcome], native.counted_with(migration.compat_v1)
    changes = [change for outcome in outcomes for change in outcome.changes]
    installation, unknown = plan_installation(dependency_files, outcomes, code, settings)
    installation.programs = Programs(
        original.project,
        original.versions.of,
        editable,
        dependency_files,
        {change.path: change.new for change in changes},
        code.packages(),
        code.uses_hub_modules,
    )
    record = memory.update(original, migrated, changes)
    migration.add([*outcomes, unknown, record], installation, len(editable))


def _versions(original: ProjectContext, paths: list[Path]) -> Iterator[FileVersion]:
    versions = original.versions
    for path in filter(original.project.tensorflow_files.__contains__, paths):
        yield FileVersion(display_path(path), versions.of.get(path), versions.reasons[path])


def _count_earlier_imports(original: ProjectContext, migrated: Mapping[Path, Outcome]) -> None:
    """The libcst command, or a run that was cut short, may have added imports but no packages."""
    for path, outcome in migrated.items():
        if facts := original.project.facts.get(path):
            names = {support_name(name) or name for name in facts.imported_names}
            if original.versions.of.get(path) == "tf1" or any(is_within(n, TRAINER) for n in names):
                outcome.imported |= names


def _report_skipped(inventory: Inventory, selection: Selection, settings: Settings) -> Outcome:
    outcome = Outcome()
    for path, reason in inventory.unreadable:
        if selection.includes(path) or path == inventory.version_record:
            outcome.report(FILE_ERROR, path, "manual", f"This could not be read: {reason}.")
    for link in filter(selection.includes, inventory.links):
        leads_out = not selection.includes(Path(os.path.realpath(link)))
        if leads_out and SYMBOLIC_LINK.is_enabled(settings):
            message = f"This link is not followed. Migrate {os.readlink(link)} on its own."
            outcome.report(SYMBOLIC_LINK, link, "note", message)
    for plugin in installed_plugins():
        if plugin.failure and plugin.rule.is_enabled(settings):
            message = f"The plug-in `{plugin.rule.name}` did not run: {plugin.failure}"
            outcome.report(PLUGIN_ERROR, inventory.root, "manual", message)
    return outcome
