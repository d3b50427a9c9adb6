"""Joins two migrations, of which the second started from the first one's result."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tpumigrate.engine.migration import Outcome
from tpumigrate.files.change import Change, Edit
from tpumigrate.files.lines import SourceMap
from tpumigrate.files.notebook import Notebook, cell_and_line, in_cell
from tpumigrate.findings import Finding

# A fix that only takes an earlier one back, and that earlier one.
_UNDOES = {"native-import": ("compat-v1",), "native-behavior": ("v1-behavior", "graph-mode")}


def followed_by(first: Outcome, second: Mapping[Path, Outcome]) -> Outcome:
    """The second's findings and edits get their places in the original files."""
    changes = {change.path: change for change in first.changes}
    findings = set(first.findings)
    for path, outcome in second.items():
        earlier = changes.get(path)
        if earlier is None:
            changes.update((path, change) for change in outcome.changes)
            findings.update(outcome.findings)
            continue
        trace = _NotebookTrace(earlier) if path.suffix == ".ipynb" else _Trace(earlier)
        findings.update(map(trace.finding, outcome.findings))
        for later in outcome.changes:
            edits = set(map(trace.edit, later.edits))
            undone = _undone(earlier, later)
            kept = {edit for edit in earlier.edits if edit.finding not in undone}
            changes[path] = replace(earlier, new=later.new, edits=tuple(sorted(edits | kept)))
            findings -= undone
    real = [change for change in changes.values() if change.new != change.old or change.removes]
    return Outcome(real, sorted(findings), while_writing=first.while_writing)


def _undone(earlier: Change, later: Change) -> set[Finding]:
    rules = {rule for edit in later.edits for rule in _UNDOES.get(edit.finding.rule, ())}
    return {edit.finding for edit in earlier.edits if edit.finding.rule in rules}


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


class _Trace:
    """Leads from places in a change's new text to those in its old one."""

    def __init__(self, change: Change) -> None:
        self._original = SourceMap(_text(change.old or b""), _text(change.new)).original

    def finding(self, finding: Finding) -> Finding:
        line, column = self._original(finding.line, finding.column)
        return replace(finding, line=line, column=column)

    def edit(self, edit: Edit) -> Edit:
        start = self._original(edit.start, 1)[0]
        stop = self._original(edit.stop - 1, 1)[0] + 1 if edit.stop > edit.start else start
        return Edit(start, stop, self.finding(edit.finding))


class _NotebookTrace(_Trace):
    """A message names a line of a cell too, which the JSON's line may not tell."""

    def __init__(self, change: Change) -> None:
        super().__init__(change)
        self._old, self._new = _cells(change.old or b""), _cells(change.new)

    def finding(self, finding: Finding) -> Finding:
        place, message = cell_and_line(finding.message)
        if place:
            cell, line = place
            line, _ = SourceMap(self._old[cell], self._new[cell]).original(line, 1)
            finding = replace(finding, message=in_cell(cell, line, message))
        return super().finding(finding)


def _cells(data: bytes) -> dict[int, str]:
    cells: dict[int, str] = defaultdict(str)
    for line in Notebook(data).code_lines():
        cells[line.cell] += f"{line.text}\n"
    return cells
