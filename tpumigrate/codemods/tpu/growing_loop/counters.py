"""A loop's counter: its bound, its step, and whether they are known before the loop starts."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from tpumigrate.analysis.placement.queries import origin
from tpumigrate.analysis.placement.result import Origin
from tpumigrate.analysis.syntax import called_name, integer, names_in, sole_value, values_in
from tpumigrate.editing.editor import Editor

_PURE_CALLS = {"shape", "size", "len", "int", "constant", "cast", "range", "get_shape", "as_list"}
_ORDERS = {ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"}


class Bound(NamedTuple):
    """A condition such as `counter < stop`."""

    counter: str
    stop: ast.expr
    rising: bool
    inclusive: bool


def is_known_in_advance(file: Editor, count: ast.expr, changing: Collection[str] = ()) -> bool:
    """Whether this can be evaluated once more before the loop, and by XLA's compiler."""
    calls = [node for node in ast.walk(count) if isinstance(node, ast.Call)]
    sources = [sole_value(file.module, name) for name in values_in(count)]
    return (
        all(called_name(call) in _PURE_CALLS for call in calls)
        and not any(name.id in changing for name in names_in(count))
        and not any(origin(file, name) is Origin.DATA for name in values_in(count))
        and not any(
            called_name(node).startswith(("reduce_", "arg", "count_"))
            for source in sources
            for node in ast.walk(source)
        )
    )


def bound_of(test: ast.expr, counters: Collection[str]) -> Bound | None:
    match test:
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            order = _ORDERS.get(type(operator), "")
        case ast.Call(args=[left, right]):
            order = called_name(test)
        case _:
            return None
    if order in _ORDERS.values():
        for counter, stop, rises_if in ((left, right, "less"), (right, left, "greater")):
            if isinstance(counter, ast.Name) and counter.id in counters:
                return Bound(counter.id, stop, order.startswith(rises_if), "equal" in order)
    return None


def step_of(update: ast.AST | None, bound: Bound) -> int | None:
    """The constant by which `counter += 2` or `counter + 2` moves towards the bound."""
    match update:
        case ast.Assign(targets=[ast.Name()], value=value):
            return step_of(value, bound)
        case ast.AugAssign(target=left, op=ast.Add() | ast.Sub() as operator, value=right):
            adds = isinstance(operator, ast.Add)
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as operator, right=right):
            adds = isinstance(operator, ast.Add)
        case ast.Call(args=[left, right]) if called_name(update) in ("add", "subtract"):
            adds = called_name(update) == "add"
        case _:
            return None
    if adds and integer(left) is not None:
        left, right = right, left
    size = integer(right)
    if not size or getattr(left, "id", None) != bound.counter:
        return None
    step = size if adds else -size
    return step if (step > 0) == bound.rising else None
