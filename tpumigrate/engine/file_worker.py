"""The work on single files. Each process has one `FileWorker`, and always gets the same files."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from tpumigrate.analysis.context import ProjectContext, analyses_for
from tpumigrate.analysis.facts import Facts, collect_facts
from tpumigrate.analysis.placement import PLACEMENT
from tpumigrate.analysis.placement.result import Placement
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.support_location import home_for
from tpumigrate.codemods.file_rules import NOTEBOOK_SETUP
from tpumigrate.codemods.rule import Rule
from tpumigrate.codemods.tpu.tpu_nodes.commands import mentions_command
from tpumigrate.config.settings import Settings
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.suppression import Suppressions
from tpumigrate.engine.draft import Draft, Magics, NewMagics, failure
from tpumigrate.engine.libcst_plugins import apply_codemod
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.parsed_modules import ParsedModules
from tpumigrate.engine.plugins import Plugin, available_rules, installed_plugins
from tpumigrate.engine.python2 import record_conversion, refuse_conversion
from tpumigrate.engine.rule_runner import apply_rules
from tpumigrate.engine.source import read_source
from tpumigrate.files.document import Unreadable
from tpumigrate.files.notebook import Notebook

MAX_PASSES = 10


class Summary(NamedTuple):
    """What the analysis of the project needs to know about one file."""

    facts: Facts
    collected: dict[str, Any]
    """By the name of the analysis."""
    needs_rules: bool
    """True if the rules must see it even though it may be in no TensorFlow program."""


class FileWorker:
    """A file that fails is left as it is and reported by `finish`, and the others go on."""

    def __init__(
        self, root: Path, settings: Settings, in_memory: Mapping[Path, bytes], editable: set[Path]
    ) -> None:
        self._root, self._settings = root, settings
        self._in_memory, self._editable = in_memory, editable
        self._drafts: dict[Path, Draft] = {}
        self._ahead: dict[Path, tuple[Draft, bool]] = {}
        self._left_alone: dict[Path, Outcome] = {}
        self._parsed = ParsedModules()
        self._context: ProjectContext
        self._original: Project

    @cached_property
    def _rules(self) -> list[Rule]:
        return [rule for rule in available_rules().values() if rule.is_enabled(self._settings)]

    @cached_property
    def _plugins(self) -> list[Plugin]:
        return [plugin for plugin in installed_plugins() if plugin.rule in self._rules]

    def summarize(self, path: Path) -> Summary | None:
        """Read the file, or take its latest text. The libcst plug-ins run on it first."""
        try:
            draft = self._drafts.get(path) or self._read(path)
            for plugin in self._plugins:
                if plugin.codemod and path in self._editable:
                    apply_codemod(plugin, draft, self._root, self._settings)
            module = self._parsed.get(path, draft.text)
            facts = collect_facts(module)
            analyses = analyses_for(self._settings.target)
            collected = {analysis.name: analysis.collect(module) for analysis in analyses}
        except Exception as error:
            self._fail(path, error)
            return None
        source = draft.source
        if source.document.version_hint:
            facts.evidence.versions.setdefault(source.document.version_hint, "tensorflow==1")
        if path not in self._editable:
            self._forget(path)
        is_of_interest = b"tensorflow" in source.data or mentions_command(draft.text)
        return Summary(facts, collected, is_of_interest or bool(source.python2_line))

    def set_context(self, context: ProjectContext) -> None:
        self._context = context
        if context.is_first_pass:
            self._original = context.project

    def set_placement(self, placement: dict[Path, Placement]) -> None:
        """In place of the guess. What was edited ahead on a wrong one is dropped."""
        guess = self._context.answers[PLACEMENT.name]
        for path in [path for path in self._ahead if guess.get(path) != placement.get(path)]:
            del self._ahead[path]
            self._parsed.give_back(path)
        self._context = self._context.with_placement(placement)

    def edit_ahead(self, path: Path) -> None:
        """Do the work of `edit` on a copy, while the placement is only a guess."""
        # A plug-in's rule may change the tree, or keep a count of its own.
        if not self._plugins and (draft := self._drafts.get(path)):
            with suppress(Exception):  # `edit` reports it, if it happens again
                trial = draft.copy()
                self._ahead[path] = trial, self._edit(trial)

    def edit(self, path: Path) -> bool:
        """Run the rules. Returns whether they must run again after a new analysis."""
        ahead = self._ahead.pop(path, None)
        if not (draft := self._drafts.get(path)):
            return False
        try:
            if self._context.is_first_pass:
                if refusal := refuse_conversion(draft, self._context.project, self._settings):
                    self._leave_alone(path, refusal)
                    return False
            if ahead:
                self._drafts[path], is_unfinished = ahead
                return is_unfinished
            return self._edit(draft)
        except Exception as error:
            self._fail(path, error)
            return False

    def magics(self, path: Path) -> Magics | None:
        """None if there are none to update. Only the main process imports the code for that."""
        draft = self._drafts.get(path)
        if draft and draft.passes and isinstance(notebook := draft.source.document, Notebook):
            if notebook.magics and Suppressions(draft.text).allow(NOTEBOOK_SETUP, self._settings):
                before = self._original.facts[path].imported_names
                return Magics(notebook.magics, notebook.magic_lines, draft.imported, before)
        return None

    def set_magics(self, updates: Mapping[Path, NewMagics]) -> None:
        for path in updates.keys() & self._drafts.keys():
            self._drafts[path].set_magics(updates[path])

    def finish(self, path: Path) -> Outcome:
        try:
            if draft := self._drafts.pop(path, None):
                return draft.outcome()
        except Exception as error:
            self._fail(path, error)
        return self._left_alone.pop(path)

    def _read(self, path: Path) -> Draft:
        source, module = read_source(path, self._in_memory.get(path))
        draft = self._drafts[path] = Draft(source)
        if source.python2_line:
            record_conversion(draft, module.text, source.python2_line)
        self._parsed.keep(module)
        return draft

    def _edit(self, draft: Draft) -> bool:
        context, rules = self._context, self._rules
        if draft.left_out:
            rules = [rule for rule in rules if rule.name not in draft.left_out]
        plugins = [plugin.rule for plugin in self._plugins if not plugin.failure]
        while True:
            new_editor = partial(self._editor, draft, context)
            file, text, unfinished = apply_rules(rules, plugins, draft, new_editor)
            draft.advance(text, file.findings, file.splice.edits)
            draft.imported |= file.imports.modules
            draft.passes += 1
            if not unfinished:
                return False
            if draft.passes >= MAX_PASSES:
                names = ", ".join(sorted(unfinished))
                raise Unreadable(f"{names} still changed it after {MAX_PASSES} passes")
            if plugins or any(rule.kind == "tpu" for rule in rules if rule.name in unfinished):
                return True
            # The project means what it did, and this file's hazards have been found.
            context = context.with_placement({})._replace(is_first_pass=False)

    def _editor(self, draft: Draft, context: ProjectContext) -> Editor:
        path = draft.source.path
        # From the original imports: those that a pass adds must not move the support package.
        home = partial(home_for, self._original, path)
        module = self._parsed.take(path, draft.text)
        module.follow_reexports(context.project.reexports(path))
        file = Editor(module, context, self._settings, home)
        if isinstance(draft.source.document, Notebook):
            file.magics = draft.source.document.magics
        return file

    def _fail(self, path: Path, error: Exception) -> None:
        self._leave_alone(path, failure(path, error))

    def _leave_alone(self, path: Path, outcome: Outcome) -> None:
        self._left_alone[path] = outcome
        self._forget(path)

    def _forget(self, path: Path) -> None:
        self._drafts.pop(path, None)
        self._parsed.discard(path)
