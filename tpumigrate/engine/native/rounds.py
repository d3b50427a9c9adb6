"""Analyses the project, plans, and runs the native rules, again and again until nothing changes."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from tpumigrate.analysis.context import ProjectContext
from tpumigrate.analysis.facts import Facts, collect_facts
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.support_location import home_for
from tpumigrate.analysis.versions import decide_versions
from tpumigrate.codemods.file_rules import FILE_ERROR
from tpumigrate.codemods.native import reasons
from tpumigrate.codemods.native.apply import apply_native_rules
from tpumigrate.codemods.native.plan import Plan, make_plan
from tpumigrate.codemods.native.reasons import Reason
from tpumigrate.codemods.native.traits import Traits, collect_traits
from tpumigrate.config.pin import Pin
from tpumigrate.config.settings import Settings
from tpumigrate.editing.editor import Editor
from tpumigrate.engine.draft import Draft
from tpumigrate.engine.file_worker import MAX_PASSES
from tpumigrate.engine.migration import Outcome, RemainingName
from tpumigrate.engine.source import read_source
from tpumigrate.engine.workers import Workers
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.document import Unreadable
from tpumigrate.files.notebook import Notebook
from tpumigrate.findings import display_path

_Left = Counter[tuple[str, Reason]]


class NativeWorker:
    def __init__(self, contents: Mapping[Path, bytes], settings: Settings) -> None:
        self._contents, self._settings = contents, settings
        self._drafts: dict[Path, Draft] = {}
        self._modules: dict[Path, Module] = {}
        self._context: ProjectContext
        self._plan: Plan

    def summarize(self, path: Path) -> Facts | None:
        """None for a file that cannot be read, which the first migration has reported."""
        if path not in self._drafts:
            try:
                source, self._modules[path] = read_source(path, self._contents.get(path))
            except Unreadable:
                return None
            self._drafts[path] = Draft(source)
        return collect_facts(self._modules[path])

    def set_context(self, context: ProjectContext) -> None:
        self._context = context

    def collect_traits(self, path: Path) -> Traits:
        found = collect_traits(self._editor(path))
        if self._drafts[path].source.python2_line:
            found.obstacle = reasons.PYTHON_2
        return found

    def set_plan(self, plan: Plan) -> None:
        self._plan = plan

    def edit(self, path: Path) -> _Left | str | None:
        """What remains if the file is finished, None if it changed, or the text of an error."""
        draft, file = self._drafts[path], self._editor(path)
        try:
            remaining = Counter(apply_native_rules(file, self._plan))
            text = file.finish()
            if text == file.module.text:
                return remaining
            self._modules[path] = Module(path, text)
            draft.source.document.encode(text)
            draft.advance(text, file.findings, file.splice.edits)
        except Exception as error:
            return repr(error)
        draft.imported |= file.imports.modules
        draft.passes += 1
        return None if draft.passes < MAX_PASSES else f"it changed in {MAX_PASSES} passes"

    def finish(self, path: Path) -> Outcome:
        return self._drafts[path].outcome() if path in self._drafts else Outcome()

    def _editor(self, path: Path) -> Editor:
        module, project = self._modules[path], self._context.project
        module.follow_reexports(project.reexports(path))
        file = Editor(module, self._context, self._settings, partial(home_for, project, path))
        if isinstance(document := self._drafts[path].source.document, Notebook):
            file.magics = document.magics
        return file


class _Failed(Exception):
    def __init__(self, errors: dict[Path, str]) -> None:
        self.errors = errors


def run_rounds(
    inventory: Inventory,
    written: Mapping[Path, bytes],
    editable: set[Path],
    pins: Mapping[Path, Pin],
    settings: Settings,
) -> tuple[dict[Path, Outcome], list[RemainingName]]:
    """`written` has the files that the first migration changed."""
    failures: dict[Path, Outcome] = {}
    while True:
        worker = NativeWorker({**inventory.in_memory, **written}, settings)
        try:
            with Workers(worker, inventory.sources, settings.jobs) as workers:
                left = _until_done(workers, inventory, editable - failures.keys(), pins, settings)
                outcomes = dict(workers.for_each(NativeWorker.finish, sorted(editable)))
        except _Failed as failed:
            # Other files were edited on the assumption that these are too, so start again.
            for path, error in failed.errors.items():
                message = f"This file is not made native: tpumigrate has a bug ({error})."
                failures.setdefault(path, Outcome()).report(FILE_ERROR, path, "manual", message)
            continue
        return {p: o for p, o in outcomes.items() if o.changes} | failures, [
            RemainingName(name, count, *reason, files=(display_path(path),))
            for path, counts in left.items()
            for (name, reason), count in counts.items()
        ]


def _until_done(
    workers: Workers[NativeWorker],
    inventory: Inventory,
    editable: set[Path],
    pins: Mapping[Path, Pin],
    settings: Settings,
) -> dict[Path, _Left]:
    facts: dict[Path, Facts | None] = {}
    changed = inventory.sources
    while True:
        facts.update(workers.for_each(NativeWorker.summarize, changed))
        project = Project(inventory.root, {p: f for p in inventory.sources if (f := facts[p])})
        versions = decide_versions(project, pins, settings.source, {})
        workers.tell_all(NativeWorker.set_context, ProjectContext(project, versions, {}))
        traits = dict(workers.for_each(NativeWorker.collect_traits, list(project.facts)))
        workers.tell_all(NativeWorker.set_plan, make_plan(project, traits, editable))
        due = sorted(editable & project.tensorflow_files)
        results = dict(workers.for_each(NativeWorker.edit, due))
        if errors := {path: each for path, each in results.items() if isinstance(each, str)}:
            raise _Failed(errors)
        changed = [path for path in due if results[path] is None]
        if not changed:
            return {path: each for path, each in results.items() if isinstance(each, Counter)}
