"""Lists, for each changed block of a diff, the findings whose edits made it."""

from collections.abc import Sequence
from typing import NamedTuple

from tpumigrate.files.change import Edit
from tpumigrate.findings import Finding

Block = tuple[int, int]
"""The old lines that a diff removes, counted as in an `Edit`."""


class Reason(NamedTuple):
    rule: str
    message: str


def reasons_for(blocks: Sequence[Block], edits: Sequence[Edit]) -> list[list[Reason]]:
    """A diff may show an edit a few equal lines from where it was made, so the nearest counts."""
    if not (blocks and edits):
        return [[] for _ in blocks]
    found: dict[Block, list[Edit]] = {block: [] for block in blocks}
    for edit in edits:
        gaps = {block: _gap(block, edit) for block in blocks}
        nearest = max(min(gaps.values()), -1)
        for block in (block for block in blocks if gaps[block] <= nearest):
            found[block].append(edit)
    return [_reasons(b, found[b] or [min(edits, key=lambda e: _gap(b, e))]) for b in blocks]


def _gap(block: Block, edit: Edit) -> int:
    """How many lines lie between the two. It is negative if they share one."""
    return max(block[0], edit.start) - min(block[1], edit.stop)


def _reasons(block: Block, edits: list[Edit]) -> list[Reason]:
    """Findings on other lines, such as all that need one new import, are given once per rule."""
    reasons: list[Reason] = []
    elsewhere: dict[str, list[Finding]] = {}
    for finding in sorted({edit.finding for edit in edits}):
        if finding.status == "manual" or block[0] - 1 <= finding.line <= block[1]:
            reasons.append(Reason(finding.rule, finding.message))
        else:
            elsewhere.setdefault(finding.rule, []).append(finding)
    return list(dict.fromkeys([*reasons, *map(_from_elsewhere, elsewhere.values())]))


def _from_elsewhere(findings: list[Finding]) -> Reason:
    first, more = findings[0], len(findings) - 1
    place = f"line {first.line}" + (f" and {more} more" if more else "")
    return Reason(first.rule, f"For {place}: {first.message}")
