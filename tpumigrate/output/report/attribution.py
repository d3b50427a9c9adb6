"""Ties each edit in a diff to the findings behind it.

A finding has only the line on which its subject starts. One fix can also edit other lines, such as
the imports or the end of a long call; those are tied to the finding whose words they share.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from tpumigrate.codemods import all_rules
from tpumigrate.editing.editor import TODO
from tpumigrate.findings import Finding

_NAME = re.compile(r"\w{3,}")
_SAY_NOTHING = {"compat", "from", "import", "python", "tensorflow", "tpu_support"}


class Reason(NamedTuple):
    rule: str
    message: str


@dataclass(eq=False)
class Edit:
    line: int
    """The first removed line, or the line before which the added ones go."""
    removed: list[str]
    added: list[str]

    def distance(self, finding: Finding) -> float:
        if not self.removed:
            return abs(finding.line - (self.line - 0.5))
        return max(self.line - finding.line, finding.line - (self.line + len(self.removed) - 1), 0)


def explain_edits(edits: Sequence[Edit], findings: Sequence[Finding]) -> list[list[Reason]]:
    """The reasons for each edit of one file. Every `fixed` finding is among them."""
    acting = sorted((f for f in findings if f.status != "note"), key=lambda f: (f.line, f.rule))
    own: dict[Edit, list[Finding]] = {edit: [] for edit in edits}
    for finding in acting if edits else ():
        if finding.status == "fixed":
            own[min(edits, key=lambda edit: edit.distance(finding))].append(finding)
    return [list(dict.fromkeys(_reasons(edit, own[edit], acting))) for edit in edits]


def _reasons(edit: Edit, own: list[Finding], findings: list[Finding]) -> Iterator[Reason]:
    yield from (Reason(finding.rule, finding.message) for finding in own)
    causes = list(own)
    manual = [finding for finding in findings if finding.status == "manual"]
    if manual and any(TODO in line for line in edit.added):
        causes.append(min(manual, key=edit.distance))
        yield Reason(causes[-1].rule, f"Marks what is left to do on line {causes[-1].line}.")
    while cause := _further_cause(edit, causes, findings):
        causes.append(cause)
        elsewhere = f"Goes with line {cause.line}: " if edit.distance(cause) else ""
        yield Reason(cause.rule, elsewhere + cause.message)


def _further_cause(edit: Edit, known: list[Finding], findings: list[Finding]) -> Finding | None:
    if known and len(edit.added) <= len(edit.removed):
        return None
    changed = _names(*edit.removed) ^ _names(*edit.added)
    unexplained = changed.difference(*map(_traces, known))
    rules = {finding.rule for finding in known}
    others = [finding for finding in findings if finding.rule not in rules]
    within = [] if known else [finding for finding in others if not edit.distance(finding)]
    best = max(
        within or others,
        key=lambda f: (len(unexplained & _traces(f)), f.status == "fixed", -edit.distance(f)),
        default=None,
    )
    return best if best and (not known or unexplained & _traces(best)) else None


def _traces(finding: Finding) -> set[str]:
    """The names that a finding's edits are likely to add or remove."""
    return _names(*finding.message.split("`")[1::2]) | _changed_in_example(finding.rule)


@cache
def _changed_in_example(name: str) -> set[str]:
    rule = all_rules()[name]
    before, after = (_names(*code.splitlines()) for code in (rule.before, rule.after))
    return before ^ after if after else set()


def _names(*lines: str) -> set[str]:
    return {name for line in lines for name in _NAME.findall(line.partition("#")[0])} - _SAY_NOTHING
