"""Analyses the project and runs the rules, again and again until nothing changes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tpumigrate.analysis.context import ProjectContext, analyses_for
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions, decide_versions
from tpumigrate.config.settings import Settings
from tpumigrate.engine.file_worker import FileWorker, Summary
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.plugins import available_rules, installed_plugins
from tpumigrate.engine.workers import Workers
from tpumigrate.environment.pins import Pin
from tpumigrate.files.discovery import Inventory

MAX_PASSES = 10

Progress = Callable[[Iterator[Any], int, str], Iterable[Any]]
"""Wraps results as they arrive, given their number and a label."""


class Migrated(NamedTuple):
    original: ProjectContext
    """The project as the first pass saw it."""
    outcomes: dict[Path, Outcome]
    """For each file that the rules saw, or that has something to report."""


class Passes:
    """All of the project is analysed, and only the `editable` files are edited."""

    def __init__(
        self,
        inventory: Inventory,
        editable: list[Path],
        pins: Mapping[Path, Pin],
        settings: Settings,
    ) -> None:
        self._inventory, self._editable = inventory, editable
        self._pins, self._settings = pins, settings
        self._rules = available_rules()
        self._has_plugins = any(
            plugin.rule.is_enabled(settings) and not plugin.failure
            for plugin in installed_plugins()
        )
        self._summaries: dict[Path, Summary | None] = {}

    def run(self, progress: Progress) -> Migrated:
        inventory, sources = self._inventory, self._inventory.sources
        worker = FileWorker(inventory.root, self._settings, inventory.in_memory, {*self._editable})
        with Workers(worker, sources, self._settings.jobs) as workers:
            read = workers.for_each(FileWorker.summarize, sources)
            self._summaries = dict(progress(read, len(sources), "Reading"))
            original = self._analyse(None)
            due = [path for path in self._editable if self._is_due(path, original.project)]
            workers.tell_all(FileWorker.set_context, original)
            edited = progress(workers.for_each(FileWorker.edit, due), len(due), "Migrating")
            self._repeat(workers, _unfinished(edited), due, original)
            outcomes = dict(workers.for_each(FileWorker.finish, self._editable))
        seen = set(due)
        return Migrated(original, {p: o for p, o in outcomes.items() if p in seen or o.findings})

    def _repeat(
        self,
        workers: Workers[FileWorker],
        changed: dict[Path, set[str]],
        due: list[Path],
        original: ProjectContext,
    ) -> None:
        context = original
        stale: set[Path] = set()
        for _ in range(MAX_PASSES - 1):
            if not changed:
                return
            stale.update(changed)
            kinds = {self._rules[name].kind for names in changed.values() for name in names}
            if self._has_plugins or "tpu" in kinds:
                self._summaries.update(workers.for_each(FileWorker.summarize, sorted(stale)))
                context, stale = self._analyse(original.versions), set()
            else:  # the project means what it did, and its hazards have been found
                context = context.for_edited_files()
            workers.tell_all(FileWorker.set_context, context)
            # A plug-in's edit may give the rules work in any file.
            again = due if self._has_plugins else list(changed)
            changed = _unfinished(workers.for_each(FileWorker.edit, again))
        reasons = {
            path: f"{', '.join(sorted(rules))} still changed it after {MAX_PASSES} passes"
            for path, rules in changed.items()
        }
        workers.tell_all(FileWorker.give_up, reasons)

    def _is_due(self, path: Path, project: Project) -> bool:
        summary = self._summaries[path]
        return summary is not None and (
            summary.needs_rules or self._has_plugins or path in project.tensorflow_programs
        )

    def _analyse(self, versions: Versions | None) -> ProjectContext:
        """`versions` are the first pass's: our own edits say nothing of what the author meant."""
        summaries = {p: found for p in self._inventory.sources if (found := self._summaries[p])}
        facts = {path: summary.facts for path, summary in summaries.items()}
        project = Project(self._inventory.root, facts)
        decided = versions or decide_versions(project, self._pins, self._settings.source)
        answers = {
            analysis.name: analysis.conclude(
                project, decided, {p: s.collected[analysis.name] for p, s in summaries.items()}
            )
            for analysis in analyses_for(self._settings.target)
        }
        return ProjectContext(project, decided, answers, is_first_pass=versions is None)


def _unfinished(edited: Iterable[tuple[Path, set[str]]]) -> dict[Path, set[str]]:
    return {path: rules for path, rules in edited if rules}
