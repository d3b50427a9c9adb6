"""A change as rows of a diff, each edit followed by the findings that explain it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal, NamedTuple

from markupsafe import Markup

from tpumigrate.files.change import Change
from tpumigrate.files.lines import Matcher
from tpumigrate.output.report.attribution import Reason, reasons_for
from tpumigrate.output.report.listing import Listing, Span, Tokens, as_html

_CONTEXT = 2
_WORD = re.compile(r"\w+|\s+|.")
_ALIKE = 0.5
_LOOK_AHEAD = 6


class Row(NamedTuple):
    kind: Literal["same", "removed", "added", "here"]
    old_number: int | None
    new_number: int | None
    html: Markup
    reasons: Sequence[Reason] = ()


@dataclass
class Hunk:
    rows: list[Row]

    @property
    def rules(self) -> list[str]:
        return sorted({reason.rule for row in self.rows for reason in row.reasons if reason.rule})


def hunks_of(change: Change) -> Iterator[Hunk]:
    old, new = Listing(change.path, change.old or b""), Listing(change.path, change.new)
    groups = list(Matcher(old.lines, new.lines).get_grouped_opcodes(_CONTEXT))
    blocks = [(i + 1, end + 1) for g in groups for tag, i, end, _, _ in g if tag != "equal"]
    reasons = iter(reasons_for(blocks, change.edits))
    for group in groups:
        before = dict(enumerate(old.tokens(group[0][1], group[-1][2]), group[0][1] + 1))
        after = dict(enumerate(new.tokens(group[0][3], group[-1][4]), group[0][3] + 1))
        rows = []
        for tag, i, i_end, j, j_end in group:
            removed = {n: before[n] for n in range(i + 1, i_end + 1)}
            if tag == "equal":
                rows += [Row("same", n, n + j - i, as_html(line)) for n, line in removed.items()]
            else:
                rows += _edited_rows(removed, {n: after[n] for n in range(j + 1, j_end + 1)})
                rows[-1] = rows[-1]._replace(reasons=next(reasons))
        yield Hunk(_trimmed(rows))


def excerpt(listing: Listing, line: int) -> list[Row]:
    start = max(0, line - 1 - _CONTEXT)
    lines = enumerate(listing.tokens(start, line + _CONTEXT), start + 1)
    return _trimmed([Row("here" if n == line else "same", n, None, as_html(t)) for n, t in lines])


def _trimmed(rows: list[Row]) -> list[Row]:
    """Without blank context at either end."""
    kept = [index for index, row in enumerate(rows) if row.kind != "same" or row.html.strip()]
    return rows[kept[0] : kept[-1] + 1] if kept else []


def _edited_rows(removed: dict[int, Tokens], added: dict[int, Tokens]) -> Iterator[Row]:
    """Where a removed line is much like an added one, the words that differ are marked."""
    marks_added: dict[int, list[Span]] = {}
    free = list(added)
    for number, line in removed.items():
        pairs = (
            (n, SequenceMatcher(None, _words(line), _words(added[n]))) for n in free[:_LOOK_AHEAD]
        )
        best = max(pairs, key=lambda pair: pair[1].ratio(), default=None)
        marks: list[Span] = []
        if best and best[1].ratio() >= _ALIKE:
            partner, matcher = best
            differences = [code for code in matcher.get_opcodes() if code[0] != "equal"]
            marks = _columns(line, [code[1:3] for code in differences])
            marks_added[partner] = _columns(added[partner], [code[3:] for code in differences])
            free = free[free.index(partner) + 1 :]
        yield Row("removed", number, None, as_html(line, marks))
    for number, line in added.items():
        yield Row("added", None, number, as_html(line, marks_added.get(number, ())))


def _words(line: Tokens) -> list[str]:
    return _WORD.findall("".join(text for _, text in line))


def _columns(line: Tokens, words: list[Span]) -> list[Span]:
    starts = [0, *accumulate(map(len, _words(line)))]
    return [(starts[first], starts[last]) for first, last in words]
