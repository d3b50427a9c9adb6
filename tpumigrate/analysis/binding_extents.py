"""The stretch of a scope's code in which one assignment can be seen. `Scopes` is its only user."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from tpumigrate.analysis.tree import Tree, end_position, position

Position = tuple[int, int]
Assumption = Callable[[ast.expr], bool | None]
"""From the condition of an `if` to the value that it is assumed to have, or None."""

_TOP: Position = (0, 0)
_SCOPES = {ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef}
_SWALLOWS_ERRORS = ("suppress", "raises", "assertRaises", "assertRaisesRegex")


class Extent(NamedTuple):
    start: Position
    """From here on, the name may have the assigned value."""
    certain_until: Position
    """Up to here, the assignment has run on every path, so earlier values are gone."""
    loop_starts: tuple[Position, ...]
    """Where each loop around it begins to repeat, the innermost first."""


ANYWHERE = Extent(_TOP, _TOP, ())
"""For a parameter, and for an assignment that another function makes at any time."""


def extent_of(tree: Tree, binder: ast.AST, assume: Assumption | None) -> Extent:
    """`binder` is the stored name, alias, definition, handler or pattern that binds a name."""
    statement = tree.statement_of(binder)
    loops = _loop_starts(tree, statement)
    if type(tree.parents[binder]) is ast.NamedExpr:  # it may be skipped, or run out of order
        own_loop = (position(statement),) if type(statement) is ast.While else ()
        return Extent(position(statement), _TOP, own_loop + loops)
    match statement:
        case ast.For(iter=items, body=body) | ast.AsyncFor(iter=items, body=body):
            return Extent(end_position(items), end_position(body[-1]), loops)
        case ast.AnnAssign(value=None) | ast.Match():
            return Extent(end_position(binder), _TOP, loops)
        case ast.With() | ast.AsyncWith() | ast.Import() | ast.ImportFrom():
            start = end_position(binder)
        case _ if isinstance(binder, ast.ExceptHandler):
            return Extent(end_position(binder.type), end_position(binder), loops)
        case _:
            start = end_position(statement)
    return Extent(start, _end_of_straight_code(tree, statement, assume), loops)


def _loop_starts(tree: Tree, node: Any) -> tuple[Position, ...]:
    starts: tuple[Position, ...] = ()
    while (kind := type(node := tree.parents[node])) not in _SCOPES:
        if kind is ast.For or kind is ast.AsyncFor:
            starts += (end_position(node.iter),)
        elif kind is ast.While:
            starts += (position(node),)
    return starts


def _end_of_straight_code(tree: Tree, statement: ast.stmt, assume: Assumption | None) -> Position:
    """The end of the statement's block, or of an outer block if this one always runs."""
    while True:
        parent: Any = tree.parents[statement]
        kind = type(parent)
        if kind in _SCOPES:
            return end_position(parent.body[-1])
        if kind is not ast.With or any(map(_swallows_errors, parent.items)):
            block = tree.block_of(statement)
            taken = assume(parent.test) if assume and kind is ast.If else None
            if taken is not (block is parent.body):
                return end_position(block[-1])
        statement = parent


def _swallows_errors(item: ast.withitem) -> bool:
    function = getattr(item.context_expr, "func", None)
    return (getattr(function, "attr", None) or getattr(function, "id", None)) in _SWALLOWS_ERRORS
