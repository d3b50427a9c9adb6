"""Applies edits by byte range, so that everything else in the file stays as it was.

A libcst transform is given only the expression or statement that it changes, parsed after the
edits inside it have been made.
"""

import ast
import io
import re
import tokenize
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import libcst as cst

from tpumigrate.analysis.tree import Tree

Transform = Callable[[Any], cst.CSTNode]

_BARE_NEWLINE = re.compile(r"(?<!\r)\n")


class OverlappingEdits(Exception):
    pass


@dataclass
class _Edit:
    start: int
    end: int
    order: int
    change: Callable[[str], str]


class Splice:
    def __init__(self, tree: Tree, text: str) -> None:
        self._tree = tree
        self.data = text.encode()  # `ast` counts columns in UTF-8 bytes
        self.lines = self.data.splitlines(keepends=True)  # unlike `str`, only at \r and \n
        self._starts = [0, *accumulate(map(len, self.lines))]
        self._edits: list[_Edit] = []

    def line_start(self, line: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1]

    def span(self, node: Any) -> tuple[int, int]:
        start = self.line_start(node.lineno) + node.col_offset
        end = self.line_start(node.end_lineno) + node.end_col_offset
        if isinstance(node, ast.Name | ast.Attribute):
            return self._span_in_f_string(node, start, end) or (start, end)
        return start, end

    def _span_in_f_string(self, node: ast.expr, start: int, end: int) -> tuple[int, int] | None:
        """Before Python 3.12, positions inside a multi-line f-string are wrong."""
        strings = [up for up in self._tree.ancestors(node) if isinstance(up, ast.JoinedStr)]
        if not strings or self.data[start:end] == (written := ast.unparse(node).encode()):
            return None
        same = [
            other
            for other in ast.walk(strings[-1])
            if type(other) is type(node) and ast.unparse(other).encode() == written
        ]
        inside_braces = re.compile(rb"(?<![\w.])" + re.escape(written) + rb"\b(?=[^{}]*[{}])")
        matches = list(inside_braces.finditer(self.data, *self.span(strings[-1])))
        return matches[same.index(node)].span() if len(matches) == len(same) else None

    def source(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.data[start:end].decode()

    def line_and_column(self, node: ast.AST) -> tuple[int, int]:
        if not hasattr(node, "lineno"):
            return 1, 1
        start = self.span(node)[0]
        line = min(bisect_right(self._starts, start), len(self.lines))
        return line, len(self.data[self.line_start(line) : start].decode()) + 1

    def indent(self, node: Any) -> str:
        """The white space that starts the node's first line."""
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip(b" \t\f"))].decode().rpartition("\f")[2]

    def newline(self, line: int) -> str:
        """The line end in use around a line."""
        for text in reversed(self.lines[max(0, line - 2) : line]):
            if ending := text[len(text.rstrip(b"\r\n")) :]:
                return ending.decode()
        return "\n"

    def put(self, start: int, end: int, text: str, order: int = 0, line: int | None = None) -> None:
        """Replace a range. Insertions at one place go in rising `order`, and end as `line` does."""
        newline = self.newline(line or bisect_right(self._starts, start))
        self._edits.append(_Edit(start, end, order, lambda _: text.replace("\n", newline)))

    def replace(self, node: ast.AST, text: str) -> None:
        self.put(*self.span(node), self._with_comments_of(self.source(node), text, node))

    def _with_comments_of(self, old: str, new: str, node: ast.AST) -> str:
        """No edit loses a comment, even one in the middle of what it replaces."""
        lost = [comment for comment in comments_in(old) if comment not in new]
        indent = self.indent(node)
        if lost and isinstance(node, ast.expr):
            return "(" + "".join(f"  {comment}\n{indent}    " for comment in lost) + f"{new})"
        return "".join(f"{comment}\n{indent}" for comment in lost) + new

    def rewrite(self, node: ast.expr | ast.stmt, transform: Transform) -> None:
        start, end = self.span(node)
        if decorators := getattr(node, "decorator_list", None):
            start = self.data.rindex(b"@", 0, self.span(decorators[0])[0])
        newline, indent = self.newline(node.lineno), self.indent(node)

        def change(old: str) -> str:
            if isinstance(node, ast.expr):
                new = _rewrite_expression(old, transform)
            else:
                new = _rewrite_statement(old, transform, indent, newline)
            new = self._with_comments_of(old, new, node)
            return new if "\n" in old.replace("\r\n", "") else _BARE_NEWLINE.sub(newline, new)

        self._edits.append(_Edit(start, end, 0, change))

    def apply(self) -> str:
        # Insertions come before what starts there, outer edits before inner ones, and of two
        # edits of one range the later is the outer.
        edits = sorted(
            enumerate(self._edits),
            key=lambda pair: (
                pair[1].start,
                (0, pair[1].order, pair[0])
                if pair[1].start == pair[1].end
                else (1, -pair[1].end, -pair[0]),
            ),
        )
        return self._apply([edit for _, edit in reversed(edits)], 0, len(self.data), outermost=True)

    def _apply(self, waiting: list[_Edit], start: int, end: int, outermost: bool = False) -> str:
        pieces = []
        while waiting and (outermost or waiting[-1].start < end):
            edit = waiting.pop()
            if edit.end > end:
                raise OverlappingEdits(f"two edits overlap at byte {edit.start}")
            pieces.append(self.data[start : edit.start].decode())
            pieces.append(edit.change(self._apply(waiting, edit.start, edit.end)))
            start = edit.end
        return "".join([*pieces, self.data[start:end].decode()])


def comments_in(code: str) -> list[str]:
    if "#" not in code:
        return []
    # Inside brackets, a fragment's indentation does not matter.
    tokens = tokenize.generate_tokens(io.StringIO(f"({code}\n)", newline=None).readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]


def _rewrite_expression(code: str, transform: Transform) -> str:
    # As an argument, it may span lines and still has no parentheses of ours.
    bare_yield = code.startswith("yield")
    holder: Any = cst.parse_expression(f"[({code})]" if bare_yield else f"[{code},]")
    node = holder.elements[0].value if len(holder.elements) == 1 else cst.parse_expression(code)
    return cst.Module([]).code_for_node(transform(node))


def _rewrite_statement(code: str, transform: Transform, indent: str, newline: str) -> str:
    """Simple statements arrive as libcst's small statements, such as `Assign`."""
    opening = f"if 1:{newline}{indent}" if indent else ""
    module = cst.parse_module(f"{opening}{code}{newline}")
    old: Any = module.body[0].body.body[0] if indent else module.body[0]  # type: ignore[union-attr]
    if isinstance(old, cst.SimpleStatementLine):
        old = old.body[0]
    changed: Any = module.deep_replace(old, transform(old))
    return str(changed.code.removeprefix(opening).removesuffix(newline))
