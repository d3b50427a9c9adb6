"""Find the files, study the project, run the codemods, and gather the result."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tpumigrate.analysis.knowledge import Knowledge
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions
from tpumigrate.codemods import all_rules
from tpumigrate.codemods.file_rules import FILE_ERROR, REQUIREMENTS, SYMBOLIC_LINK
from tpumigrate.completion import Completion
from tpumigrate.files.discovery import Inventory, project_root, take_inventory
from tpumigrate.files.requirements import pinned_versions
from tpumigrate.files.selection import Selection
from tpumigrate.migration import Migration, Outcome
from tpumigrate.names.verdicts import api_name
from tpumigrate.parallel import Workers
from tpumigrate.passes import Passes, Study
from tpumigrate.settings import Settings
from tpumigrate.surveys import surveys_for

Progress = Callable[[Iterator[Any], int, str], Iterable[Any]]
"""Wraps results as they arrive, given their number and a label."""


def _silent(results: Iterator[Any], _length: int, _label: str) -> Iterable[Any]:
    return results


def absolute(path: Path) -> Path:
    """With links resolved, except a last one to a file, which is never written through."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


def migrate_paths(
    paths: Iterable[Path], settings: Settings, progress: Progress = _silent
) -> Migration:
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for path in map(absolute, paths):
        by_root[project_root(path)].append(path)
    migration = Migration(settings.target, roots=list(by_root))
    for root, asked in by_root.items():
        selection = Selection(root, asked, settings.exclude)
        _migrate_project(migration, take_inventory(root, asked), selection, settings, progress)
    return migration


def migrate_alone(data: bytes, name: str, settings: Settings) -> Migration:
    """Migrate code that is a project of one file, and is not on disk."""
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
    editable = list(filter(selection.includes, sources))
    passes = Passes(settings, inventory.in_memory, set(editable))
    with Workers(passes, sources, settings.jobs) as workers:
        studies = dict(progress(workers.for_each(Passes.study, sources), len(sources), "Reading"))
        knowledge = _conclude(inventory, studies, settings)
        workers.tell_all(Passes.learn, knowledge)
        programs = knowledge.project.tensorflow_programs
        due = [path for path in editable if path in programs or studies[path].needs_second_pass]
        migrated = dict(progress(workers.for_each(Passes.migrate, due), len(due), "Migrating"))

    outcomes = [*(studies[path].outcome for path in editable), *migrated.values()]
    outcomes.append(_report_skipped(inventory, selection, settings))
    completion = Completion(knowledge, migrated, settings.target)
    if inventory.in_memory:
        outcomes.append(completion.missing_support())
    else:
        outcomes += completion.support_files(filter(selection.includes, inventory.support_folders))
    if REQUIREMENTS.is_enabled(settings):
        lists = inventory.dependency_files
        outcomes += completion.dependency_files(
            {p: lists[p] for p in lists if selection.includes(p)}
        )
    migration.add(outcomes, completion.to_install(), len(editable))


def _conclude(inventory: Inventory, studies: Mapping[Path, Study], settings: Settings) -> Knowledge:
    facts = {path: found for path in inventory.sources if (found := studies[path].facts)}
    project = Project(inventory.root, facts, pinned_versions(inventory.dependency_files))
    versions = Versions(project, settings.source)
    answers = {
        survey.name: survey.conclude(
            project, versions, {path: studies[path].survey_facts[survey.name] for path in facts}
        )
        for survey in surveys_for(settings.target)
    }
    return Knowledge(project, versions, answers)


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
