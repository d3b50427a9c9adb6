"""Analyses the project and runs the rules, again and again until nothing changes."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tpumigrate.analysis.context import ProjectContext, analyses_for
from tpumigrate.analysis.placement import PLACEMENT
from tpumigrate.analysis.placement.guess import guess_placement, worth_a_guess
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.project_analysis import ProjectAnalysis
from tpumigrate.analysis.versions import Versions
from tpumigrate.config.settings import Settings
from tpumigrate.engine.draft import Magics, NewMagics
from tpumigrate.engine.file_worker import FileWorker, Summary
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.plugins import installed_plugins
from tpumigrate.engine.workers import Workers
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.selection import Selection

Progress = Callable[[Iterator[Any], int, str], Iterable[Any]]
"""Wraps results as they arrive, given their number and a label."""


class Migrated(NamedTuple):
    original: ProjectContext
    """The project as the first pass saw it."""
    outcomes: dict[Path, Outcome]
    """For each file that the rules saw, or that has something to report."""


class Passes:
    """All of the project is analysed, and only the selected files are edited.

    The workers start to read at once.
    """

    def __init__(self, inventory: Inventory, selection: Selection, settings: Settings) -> None:
        self._inventory, self._settings = inventory, settings
        self.editable = list(filter(selection.includes, inventory.sources))
        self._has_plugins = any(
            plugin.rule.is_enabled(settings) and not plugin.failure
            for plugin in installed_plugins()
        )
        self._summaries: dict[Path, Summary | None] = {}
        worker = FileWorker(inventory.root, settings, inventory.in_memory, {*self.editable})
        self._workers = Workers(worker, inventory.sources, settings.jobs)
        try:
            self._reading = self._workers.for_each(FileWorker.summarize, inventory.sources)
        except BaseException:
            self.__exit__()  # no `with` has begun yet
            raise

    def __enter__(self) -> "Passes":
        return self

    def __exit__(self, *error: object) -> None:
        self._workers.__exit__(*error)

    def run(
        self,
        decide_versions: Callable[[Project], Versions],
        update_magics: Callable[[Magics], NewMagics],
        progress: Progress,
    ) -> Migrated:
        """Call it only once: it ends the workers."""
        workers = self._workers
        self._summaries = dict(progress(self._reading, len(self._inventory.sources), "Reading"))
        project = self._project()
        original = self._context(project, decide_versions(project), is_first_pass=True)
        due = [path for path in self.editable if self._is_due(path, original.project)]
        edited = progress(self._edit(original, due), len(due), "Migrating")
        # A worker gives a file up after `MAX_PASSES`, so this ends.
        while changed := [path for path, is_unfinished in edited if is_unfinished]:
            self._summaries.update(workers.for_each(FileWorker.summarize, changed))
            # Our own edits say nothing of the version that the author meant.
            context = self._context(self._project(), original.versions, is_first_pass=False)
            # A plug-in's edit may give the rules work in any file.
            edited = self._edit(context, due if self._has_plugins else changed)
        magics = workers.for_each(FileWorker.magics, [p for p in due if p.suffix == ".ipynb"])
        updates = {path: update_magics(old) for path, old in magics if old}
        workers.tell_all(FileWorker.set_magics, updates)
        outcomes = dict(workers.for_each(FileWorker.finish, self.editable))
        workers.stop()
        seen = set(due)
        kept = {p: o for p, o in outcomes.items() if p in seen or o.findings}
        return Migrated(original, kept)

    def _edit(self, context: ProjectContext, paths: list[Path]) -> Iterator[tuple[Path, bool]]:
        """Finding the TPU code takes long, so the workers edit files meanwhile, on a guess."""
        workers, code = self._workers, self._collected(PLACEMENT)
        guess = guess_placement(context.project, code)
        workers.tell_all(FileWorker.set_context, context.with_placement(guess))
        workers.while_idle(FileWorker.edit_ahead, worth_a_guess(paths, code))
        placement = PLACEMENT.conclude(context.project, context.versions, code)
        workers.tell_all(FileWorker.set_placement, placement)
        return workers.for_each(FileWorker.edit, paths)

    def _is_due(self, path: Path, project: Project) -> bool:
        summary = self._summaries[path]
        return summary is not None and (
            summary.needs_rules or self._has_plugins or path in project.tensorflow_programs
        )

    def _project(self) -> Project:
        return Project(self._inventory.root, {path: s.facts for path, s in self._readable()})

    def _context(self, project: Project, versions: Versions, is_first_pass: bool) -> ProjectContext:
        answers = {
            analysis.name: analysis.conclude(project, versions, self._collected(analysis))
            for analysis in analyses_for(self._settings.target)
            if analysis is not PLACEMENT
        }
        return ProjectContext(project, versions, answers, is_first_pass)

    def _collected(self, analysis: ProjectAnalysis[Any, Any]) -> dict[Path, Any]:
        return {path: summary.collected[analysis.name] for path, summary in self._readable()}

    def _readable(self) -> Iterator[tuple[Path, Summary]]:
        return ((path, s) for path in self._inventory.sources if (s := self._summaries[path]))
