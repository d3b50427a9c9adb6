"""Ties each edit in a diff to the findings behind it.

A finding has only the line on which its subject starts. One fix can also edit other lines, such as
the imports or the end of a long call; those are tied to the finding whose words they share.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tpumigrate.codemods import all_rules
from tpumigrate.findings import Finding
from tpumigrate.rewriting.editor import TODO

_NAME = re.compile(r"\w{3,}")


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

    @cached_property
    def names(self) -> set[str]:
        """Those that appear or go."""
        return _names(*self.removed) ^ _names(*self.added)


def explain_edits(edits: Sequence[Edit], findings: Sequence[Finding]) -> list[list[Reason]]:
    """The reasons for each edit of one file. Every `fixed` finding is among them."""
    fixed = [finding for finding in findings if finding.status == "fixed"]
    manual = [finding for finding in findings if finding.status == "manual"]
    own: dict[Edit, list[Reason]] = {edit: [] for edit in edits}
    for finding in sorted(fixed, key=lambda f: (f.line, f.rule)) if edits else ():
        own[min(edits, key=lambda edit: edit.distance(finding))].append(_reason(finding))
    for edit, reasons in own.items():
        if manual and any(TODO in line for line in edit.added):
            nearest = min(manual, key=edit.distance)
            reasons.append(
                Reason(nearest.rule, f"Marks what is left to do on line {nearest.line}.")
            )
        elif not reasons and (fixed or manual):
            cause = max(fixed + manual, key=lambda f: (_shared(edit, f), -edit.distance(f)))
            reasons.append(Reason(cause.rule, f"Goes with line {cause.line}: {cause.message}"))
    return [list(dict.fromkeys(reasons)) for reasons in own.values()]


def _reason(finding: Finding) -> Reason:
    return Reason(finding.rule, finding.message)


def _shared(edit: Edit, finding: Finding) -> int:
    rule = all_rules()[finding.rule]
    # What the rule's own example changes shows what its edits look like.
    typical = _names(rule.before) ^ _names(rule.after) if rule.after else set()
    quoted = _names(*finding.message.split("`")[1::2])
    return len(edit.names & quoted) * 2 + len(edit.names & typical - {"import", "from"})


def _names(*lines: str) -> set[str]:
    return set(_NAME.findall("\n".join(lines)))
