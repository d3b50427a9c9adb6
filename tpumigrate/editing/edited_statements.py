"""The part of an edited file that is worth parsing again, to show that the edits left it valid."""

import re
from bisect import bisect_right
from keyword import iskeyword

from tpumigrate.analysis.tree import Tree, end_position
from tpumigrate.editing.splice import Splice

_UNINDENTED_LINES = re.compile(r"[\r\n]*\S.*[\r\n]", re.DOTALL)


def edited_statements(tree: Tree, splice: Splice) -> str:
    """The new text of the top-level statements that edits touch or add.

    If this parses, so does the file. One dotted name in place of another needs no check.
    """
    ends = [0, *(splice.line_start(end_position(node)[0] + 1) for node in tree.root.body)]
    ends.append(len(splice.data) + 1)
    pieces, touched = [], set[int]()
    for start, end, text in splice.applied:
        first, last = bisect_right(ends, start), bisect_right(ends, max(start, end - 1))
        is_between = start == ends[first - 1] == end
        if is_between and _UNINDENTED_LINES.fullmatch(text) and start < len(splice.data):
            pieces.append(text)
        elif not (_is_dotted_name(text) and _is_dotted_name(splice.data[start:end].decode())):
            touched.update(range(max(1, first - is_between), last + 1))
    for index in sorted(touched):
        position, stop = ends[index - 1], ends[index]
        for start, end, text in splice.applied:
            if start < stop and (position <= start or position < end):
                pieces += [splice.data[position:start].decode(), text if position <= start else ""]
                position = end
        pieces.append(splice.data[position:stop].decode())
    return "".join(pieces)


def _is_dotted_name(code: str) -> bool:
    return all(part.isidentifier() and not iskeyword(part) for part in code.split("."))
