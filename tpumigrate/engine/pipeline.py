"""Find the files, study the project, run the codemods, and gather the result."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tpumigrate.analysis.context import ProjectContext, analyses_for
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions
from tpumigrate.codemods import all_rules
from tpumigrate.codemods.file_rules import FILE_ERROR, SYMBOLIC_LINK
from tpumigrate.config.pyproject import checked, read_settings
from tpumigrate.config.settings import Settings
from tpumigrate.engine.dependencies import read_dependency_files, update_dependencies
from tpumigrate.engine.migration import Migration, Outcome
from tpumigrate.engine.passes import Passes, Study
from tpumigrate.engine.support.install import update_support
from tpumigrate.engine.workers import Workers
from tpumigrate.environment.dependency_files import (
    DependencyFile,
    is_dependency_file,
    pinned_versions,
)
from tpumigrate.files.discovery import Inventory, project_root, take_inventory
from tpumigrate.files.selection import Selection
from tpumigrate.names.replacements import api_name

Progress = Callable[[Iterator[Any], int, str], Iterable[Any]]
"""Wraps results as they arrive, given their number and a label."""


def _silent(results: Iterator[Any], _length: int, _label: str) -> Iterable[Any]:
    return results


def absolute(path: Path) -> Path:
    """With links resolved, except a last one to a file, which is never written through."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


def settings_for(paths: Iterable[Path], flags: Mapping[str, Any]) -> Settings:
    """The configuration of the project around the paths, with the command line's flags on top."""
    projects = (project_root(absolute(path)) for path in paths)
    return read_settings(projects, flags, all_rules().values())


def migrate_paths(
    paths: Iterable[Path], settings: Settings, progress: Progress = _silent
) -> Migration:
    settings = checked(settings, all_rules().values())
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for path in map(absolute, paths):
        by_root[project_root(path)].append(path)
    migration = Migration(settings.target, roots=list(by_root))
    for root, asked in by_root.items():
        selection = Selection(root, asked, settings.exclude)
        _migrate_project(
            migration,
            take_inventory(root, asked, is_dependency_file),
            selection,
            settings,
            progress,
        )
    return migration


def migrate_alone(data: bytes, name: str, settings: Settings) -> Migration:
    """Migrate code that is a project of one file, and is not on disk."""
    settings = checked(settings, all_rules().values())
    path = Path.cwd() / name
    migration = Migration(settings.target, roots=[path.parent])
    inventory = Inventory(path.parent, sources=[path], in_memory={path: data})
    _migrate_project(migration, inventory, Selection(path.parent, [path], ()), settings, _silent)
    return migration


def _migrate_project(
    migration: Migration,
    inventory: Inventory,
    selection: Selection,
    settings: Settings,
    progress: Progress,
) -> None:
    """All of the project is studied, and only the selection is edited."""
    # Loaded here once, rather than in each worker.
    all_rules()
    api_name("tensorflow.contrib")
    sources = inventory.sources
    dependency_files = read_dependency_files(inventory)
    editable = list(filter(selection.includes, sources))
    passes = Passes(settings, inventory.in_memory, set(editable))
    with Workers(passes, sources, settings.jobs) as workers:
        studies = dict(progress(workers.for_each(Passes.study, sources), len(sources), "Reading"))
        knowledge = _conclude(inventory, dependency_files, studies, settings)
        workers.tell_all(Passes.learn, knowledge)
        programs = knowledge.project.tensorflow_programs
        due = [path for path in editable if path in programs or studies[path].needs_second_pass]
        migrated = dict(progress(workers.for_each(Passes.migrate, due), len(due), "Migrating"))

    outcomes = [*(studies[path].outcome for path in editable), *migrated.values()]
    outcomes.append(_report_skipped(inventory, selection, settings))
    imported = {path: outcome.imported for path, outcome in migrated.items()}
    outcomes += update_support(knowledge.project, inventory, selection, imported, settings)
    updated, to_install = update_dependencies(
        dependency_files, selection, knowledge.versions.of, migrated, settings
    )
    migration.add([*outcomes, *updated], to_install, len(editable))


def _conclude(
    inventory: Inventory,
    dependency_files: list[DependencyFile],
    studies: Mapping[Path, Study],
    settings: Settings,
) -> ProjectContext:
    facts = {path: found for path in inventory.sources if (found := studies[path].facts)}
    project = Project(inventory.root, facts, pinned_versions(dependency_files))
    versions = Versions(project, settings.source)
    answers = {
        survey.name: survey.conclude(
            project, versions, {path: studies[path].summaries[survey.name] for path in facts}
        )
        for survey in analyses_for(settings.target)
    }
    return ProjectContext(project, versions, answers)


def _report_skipped(inventory: Inventory, selection: Selection, settings: Settings) -> Outcome:
    outcome = Outcome()
    for path, reason in inventory.unreadable:
        if selection.includes(path):
            outcome.report(FILE_ERROR, path, "manual", f"This could not be read: {reason}.")
    for link in filter(selection.includes, inventory.links):
        leads_out = not selection.includes(Path(os.path.realpath(link)))
        if leads_out and SYMBOLIC_LINK.is_enabled(settings):
            message = f"This link is not followed. Migrate {os.readlink(link)} on its own."
            outcome.report(SYMBOLIC_LINK, link, "note", message)
    return outcome
