"""The outline's form of an expression: a tuple whose first item is one of these tags.

Plain tuples, because there is one for nearly every expression of the project, and `marshal` moves
them between processes several times as fast as `pickle` moves objects.

    ("name", identifier, line)          ("import", dotted name)     ("const", value)
    ("attr", base, name)                ("item", base, index)       ("slice",)
    ("call", callee, args, keywords, span)                          ("star", unpacked)
    ("def", scope number)               ("either", options)         ("element", iterable)
    ("math", operands)                  ("test", operands)          ("part", base, number)
    ("seq", items)                      ("dict", keys, values)      ("many", each item)
"""

from typing import Any, NamedTuple

from tpumigrate.analysis.placement.answer import Span

Expr = tuple[Any, ...]

UNKNOWN: Expr = ("unknown",)
DATA: Expr = ("data",)
"""Stands for what TensorFlow passes in: features, or an element of a dataset."""
PARAMS: Expr = ("params",)


class Scope(NamedTuple):
    """A module, class or function."""

    kind: str
    name: str
    span: Span
    parent: int
    parameters: list[str]
    positional: int
    """How many of the parameters can be passed by position."""
    defaults: dict[str, Expr]
    decorators: list[Expr]
    bases: list[Expr]
    assigned: dict[str, list[tuple[Expr, int, int]]]
    """Each value, the line that sets it, and the last line on which it hides earlier ones."""
    fields: dict[str, list[tuple[Expr, int]]]
    """What a class's methods assign to `self`, with the method's scope number."""
    calls: list[Expr]
    returns: list[Expr]
    probes: list[Expr]
    """Names of which a rule will ask whether they are tensors."""
    switches: list[tuple[Expr, bool, int, int]]
    """For `if self.flag:` and `if parameter:`, the test, then a branch's value of it and lines."""
    strategy_scopes: list[tuple[Expr, int, int]]
    """For `with strategy.scope():`, the strategy and the first and last line."""


def last_name(expr: Expr) -> str:
    """`b` for `a.b` and for `b`."""
    tag = expr[0]
    if tag == "attr":
        return expr[2]
    return expr[1].rpartition(".")[2] if tag in ("name", "import") else ""


def passed(call: Expr, index: int | None, *keywords: str) -> Expr | None:
    """What a call passes by position or under one of several keywords."""
    for keyword in keywords:
        if keyword in call[3]:
            return call[3][keyword]
    if index is None or index >= len(call[2]):
        return None
    return None if any(arg[0] == "star" for arg in call[2][: index + 1]) else call[2][index]


def unpacks(call: Expr) -> bool:
    return "**" in call[3] or any(arg[0] == "star" for arg in call[2])


def receiver_of(call: Expr) -> Expr:
    """`a` for `a.b()`, also where `a` was imported."""
    callee = call[1]
    if callee[0] == "import":
        return "import", callee[1].rpartition(".")[0]
    return callee[1] if callee[0] == "attr" else UNKNOWN


def initial_value(call: Expr) -> Expr | None:
    """For a call of `Variable` or `get_variable`."""
    if last_name(call[1]) == "Variable":
        return passed(call, 0, "initial_value")
    return None if passed(call, 1, "shape") else passed(call, 3, "initializer")
