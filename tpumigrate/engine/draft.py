"""One file on its way through the passes: its text so far, and what was found and edited."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tpumigrate.codemods.file_rules import FILE_ERROR, PLUGIN_ERROR
from tpumigrate.config.rules import RuleInfo
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.source import Source
from tpumigrate.files.change import Change, Edit
from tpumigrate.files.document import Unreadable
from tpumigrate.files.lines import SourceMap
from tpumigrate.files.notebook import Notebook
from tpumigrate.findings import Finding


class Magics(NamedTuple):
    """A notebook's magics, to be sent without the notebook, which may be full of pictures."""

    texts: list[str]
    lines: list[int]
    imported: set[str]
    """The modules that the edits to its code import."""
    imported_before: tuple[str, ...]
    """What it imported already, which an earlier migration may have added."""


class NewMagics(NamedTuple):
    texts: list[str]
    findings: list[Finding]
    """Their lines count in the notebook's joined code cells."""


def _subject(finding: Finding) -> tuple[int, int, str, str]:
    return finding.line, finding.column, finding.rule, finding.status


class Draft:
    """Findings and edits are kept by their place in the original text."""

    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.document.text
        self.findings: set[Finding] = set()
        self.edits: set[Edit] = set()
        self.imported: set[str] = set()
        """The modules that the edits import."""
        self.passes = 0
        self.left_out: set[str] = set()
        """The plug-ins that must not run on this file again."""

    def copy(self) -> "Draft":
        """One that can advance without changing this one."""
        other = Draft(self.source)
        other.text, other.passes = self.text, self.passes
        other.findings, other.edits = {*self.findings}, {*self.edits}
        other.imported, other.left_out = {*self.imported}, {*self.left_out}
        return other

    def leave_out(self, plugin: RuleInfo, error: Exception) -> None:
        self.left_out.add(plugin.name)
        message = f"The plug-in `{plugin.name}` failed, and was left out for this file ({error})."
        self.findings.add(PLUGIN_ERROR.finding("manual", message))

    def advance(self, text: str, findings: Collection[Finding], edits: Iterable[Edit] = ()) -> None:
        """Go on with a new text. `findings` and `edits` have places in the present one."""
        if findings and self.text != self.source.document.text:
            findings, edits = self._traced_back(findings, edits)
        self.findings.update(findings)
        self.edits.update(edits)
        self.text = text

    def _traced_back(
        self, findings: Collection[Finding], edits: Iterable[Edit]
    ) -> tuple[list[Finding], list[Edit]]:
        original = SourceMap(self.source.document.text, self.text).original
        # What is left to do is found again in every pass, though perhaps by a name's new spelling.
        reported = {_subject(f): f for f in sorted(self.findings) if f.status != "fixed"}
        traced = {}
        for finding in findings:
            line, column = original(finding.line, finding.column)
            placed = replace(finding, line=line, column=column)
            is_known = placed in self.findings
            traced[finding] = placed if is_known else reported.get(_subject(placed), placed)

        def trace(edit: Edit) -> Edit:
            start = original(edit.start, 1)[0]
            stop = original(edit.stop - 1, 1)[0] + 1 if edit.stop > edit.start else start
            return Edit(start, stop, traced[edit.finding])

        return list(traced.values()), list(map(trace, edits))

    def set_magics(self, new: NewMagics) -> None:
        assert isinstance(self.source.document, Notebook)
        self.source.document.magics = new.texts
        self.findings.update(new.findings)
        self.edits.update(Edit(f.line, f.line + 1, f) for f in new.findings if f.status == "fixed")

    def outcome(self) -> Outcome:
        source = self.source
        placed = {finding: source.place(finding) for finding in self.findings}
        outcome = Outcome(findings=sorted(placed.values()), imported=self.imported)
        # Some encodings do not give the same bytes back, so only an edited text is encoded.
        if self.edits and (new := source.document.encode(self.text)) != source.data:
            edits = (self._place(edit, placed[edit.finding]) for edit in self.edits)
            outcome.changes.append(
                Change(source.path, source.data, new, edits=tuple(sorted(edits)))
            )
        return outcome

    def _place(self, edit: Edit, finding: Finding) -> Edit:
        start = self.source.document.place(replace(edit.finding, line=edit.start)).line
        return Edit(start, start + edit.stop - edit.start, finding)


def failure(path: Path, error: Exception) -> Outcome:
    """The outcome for a file that is left as it is because of an error."""
    if not isinstance(error, Unreadable):
        error = Unreadable(f"tpumigrate failed on it, which is a bug ({error!r})")
    outcome = Outcome()
    message = f"This file is left as it is: {error.message.rstrip('.')}."
    outcome.report(FILE_ERROR, path, "manual", message, error.line, error.column)
    return outcome
