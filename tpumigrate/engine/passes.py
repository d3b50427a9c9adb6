"""The two things that are done to each file: learn from it, then migrate it."""

import symtable
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tpumigrate.analysis.context import ProjectContext, analyses_for
from tpumigrate.analysis.facts import Facts, collect_facts
from tpumigrate.analysis.module import Reexports
from tpumigrate.analysis.tree import MAX_DEPTH, parse
from tpumigrate.codemods import all_rules
from tpumigrate.codemods.file_rules import FILE_ERROR, NOTEBOOK_SETUP, PYTHON_2
from tpumigrate.codemods.rule import run_rules
from tpumigrate.config.settings import Settings
from tpumigrate.editing.editor import Editor
from tpumigrate.engine.dependencies import update_notebook_setup
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.source import Source, read_source
from tpumigrate.files.change import Change
from tpumigrate.files.document import Unreadable
from tpumigrate.files.notebook import Notebook
from tpumigrate.findings import Finding

_FRAMES_PER_LEVEL = 8  # libcst and the rules recurse through a deep expression
_BYTES_KEPT_PARSED = 2_500_000  # of source; the trees take forty times as much


@dataclass
class Study:
    """The first pass's result for one file."""

    facts: Facts | None = None
    summaries: dict[str, Any] = field(default_factory=dict)
    needs_second_pass: bool = False
    """Even if it turns out to be in no TensorFlow program."""
    outcome: Outcome = field(default_factory=Outcome)


class Passes:
    """One process's share of the work. It keeps some trees from the first pass for the second."""

    def __init__(
        self, settings: Settings, in_memory: Mapping[Path, bytes], editable: set[Path]
    ) -> None:
        self._settings, self._in_memory, self._editable = settings, in_memory, editable
        self._kept: dict[Path, Source] = {}
        self._room = _BYTES_KEPT_PARSED
        self._knowledge: ProjectContext

    def study(self, path: Path) -> Study:
        study = Study()
        try:
            source = self._read(path, None)
            facts = collect_facts(source.module)
            surveys = analyses_for(self._settings.target)
            study.summaries = {survey.name: survey.collect(source.module) for survey in surveys}
        except Exception as error:  # one file must not stop the rest
            _report_failure(study.outcome, path, error)
            return study
        if source.document.version_hint:
            facts.evidence.versions.add(source.document.version_hint)
        study.facts = facts
        study.needs_second_pass = b"tensorflow" in source.data or bool(source.python2_line)
        if path in self._editable and len(source.data) <= self._room:
            self._kept[path] = source
            self._room -= len(source.data)
        return study

    def learn(self, knowledge: ProjectContext) -> None:
        self._knowledge = knowledge

    def migrate(self, path: Path) -> Outcome:
        try:
            source = self._kept.pop(path, None)
            reexports = self._knowledge.project.reexports(path)
            if source is None or reexports:  # the first pass resolved its names without them
                source = self._read(path, reexports)
            return _migrate(source, self._knowledge, self._settings)
        except Exception as error:
            outcome = Outcome()
            _report_failure(outcome, path, error)
            return outcome

    def _read(self, path: Path, reexports: Reexports | None) -> Source:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * _FRAMES_PER_LEVEL))
        return read_source(path, self._in_memory.get(path), reexports)


def _migrate(source: Source, knowledge: ProjectContext, settings: Settings) -> Outcome:
    path, outcome = source.module.path, Outcome()
    file = Editor(source.module, knowledge, settings)
    if source.python2_line and not _convert_python2(source, file, outcome):
        return outcome
    run_rules((rule for rule in all_rules().values() if rule.is_enabled(settings)), file)
    text = file.finish()
    if text != source.module.text:
        _check(text)
    findings = sorted(file.findings)
    if isinstance(source.document, Notebook) and file.allows(NOTEBOOK_SETUP, source.module.root):
        findings += update_notebook_setup(source.document, file.imports.modules, settings.target)
    outcome.findings += source.place(findings)
    if text != source.document.text or isinstance(source.document, Notebook):
        if (new := source.document.encode(text)) != source.data:
            outcome.changes.append(Change(path, source.data, new))
    outcome.imported = file.imports.modules
    return outcome


def _convert_python2(source: Source, file: Editor, outcome: Outcome) -> bool:
    def report(status: Any, message: str) -> None:
        finding = Finding("", source.python2_line or 1, 1, PYTHON_2.name, "file", status, message)
        outcome.findings += source.place([finding], converted=False)

    if not file.allows(PYTHON_2, source.module.root):
        raise Unreadable("it is Python 2, and python2-syntax is off", source.python2_line or 1)
    if source.module.path not in file.project.tensorflow_programs:
        report("manual", "This is Python 2, but in no TensorFlow program, so it is left as it is.")
        return False
    report("fixed", "Python 2 syntax was converted to Python 3.")
    report("note", "Check each `/` between integers, and each `str` that holds bytes: division "
           "and text differ in Python 3.")  # fmt: skip
    return True


def _check(text: str) -> None:
    """Parse the result again. `symtable` does it in half the time, but is stricter."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            symtable.symtable(text, "result", "exec")
        except SyntaxError:
            parse(text)


def _report_failure(outcome: Outcome, path: Path, error: Exception) -> None:
    if not isinstance(error, Unreadable):
        error = Unreadable(f"tpumigrate failed on it, which is a bug ({error!r})")
    message = f"This file is left as it is: {error.message.rstrip('.')}."
    outcome.report(FILE_ERROR, path, "manual", message, error.line, error.column)
