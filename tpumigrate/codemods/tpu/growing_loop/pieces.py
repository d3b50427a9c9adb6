"""Whether every iteration adds a piece of one static shape.

XLA pads any other piece to its greatest length, and the padding would end up in the result.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from tpumigrate.analysis.dynamic_shapes import shape_depends_on_data
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.scopes import Binding
from tpumigrate.analysis.slice_length import slice_length
from tpumigrate.analysis.syntax import called_name, values_in
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor

_SHAPE_ARGUMENTS = {
    **dict.fromkeys(["zeros", "ones", "fill", "uniform", "normal"], slice(0, 1)),
    **dict.fromkeys(["tile", "repeat", "reshape", "pad", "broadcast_to"], slice(1, 2)),
    "range": slice(None),
    "slice": slice(2, 3),
}


class Window(NamedTuple):
    """`x[:, i:i + n]` with a changing `i`, which has a fixed length but no static one."""

    node: ast.Subscript
    axis: int
    length: str


def windows_in(
    module: Module, pieces: list[ast.expr], body: ast.AST, changing: set[str]
) -> list[Window] | None:
    """The slices to make static; None if a piece's shape may change in some other way."""

    def varies(node: ast.AST) -> bool:
        return any(name.id in changing for name in values_in(node))

    windows, waiting, seen = [], list[ast.AST](pieces), set[Binding]()
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            new = [binding for binding in module.bindings(node) if binding not in seen]
            seen.update(new)
            values = (_source_of(module, binding) for binding in new)
            waiting += [value for value in values if value and module.contains(body, value)]
        elif isinstance(node, ast.Slice) and varies(node):
            length = node.lower and node.upper and slice_length(module, node, varies)
            if not length or node.step or (window := _window(module, node, length)) is None:
                return None
            windows.append(window)
        elif isinstance(node, ast.Call):
            if called_name(node).startswith("reduce_") and len(node.args) + len(node.keywords) == 1:
                continue
            shaping = node.args[_SHAPE_ARGUMENTS.get(called_name(node), slice(0))]
            shaping += [k.value for k in node.keywords if k.arg in ("shape", "dims", "size")]
            if shape_depends_on_data(module, node) or any(map(varies, shaping)):
                return None
        waiting += ast.iter_child_nodes(node)
    return windows


def _source_of(module: Module, binding: Binding) -> ast.AST | None:
    """The code that computes a binding's value, also in `a, b = value` and `a += value`."""
    statement = module.statement_of(binding.node)
    if isinstance(statement, ast.AugAssign):
        return statement
    return binding.value or getattr(statement, "value", None)


def _window(module: Module, part: ast.Slice, length: str) -> Window | None:
    whole = next(up for up in module.ancestors(part) if isinstance(up, ast.Subscript))
    indexes = getattr(whole.slice, "elts", [whole.slice])
    if any(index is not part and ast.unparse(index) != ":" for index in indexes):
        return None
    return Window(whole, indexes.index(part), length)


def risk_of(windows: list[Window] | None) -> str | None:
    """How making these slices static can change behaviour, if it can."""
    if all(window.length == "1" for window in windows or ()):
        return None
    return "a slice in the loop that runs past the end now raises, or under XLA starts earlier."


def make_static(file: Editor, windows: list[Window] | None) -> None:
    for window in windows or ():
        if window.node not in file.claimed:  # two pieces may share one
            file.claimed.add(window.node)
            _as_call(file, window, file.spell("tpu_support.loops:window", window.node))


def _as_call(file: Editor, window: Window, function: str) -> None:
    axis = f", axis={window.axis}" if window.axis else ""
    call = cst.ensure_type(cst.parse_expression(f"{function}({window.length}{axis})"), cst.Call)

    def change(old: cst.Subscript) -> cst.Call:
        start = cst.ensure_type(old.slice[window.axis].slice, cst.Slice).lower
        assert start
        return call.with_changes(args=[cst.Arg(old.value), cst.Arg(start), *call.args])

    file.rewrite(window.node, change)
