"""The `tf.concat` that makes a loop variable longer, and the finding about it."""

import ast
from typing import NamedTuple

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import integer, sole_value
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.tpu.growing_loop import RULE
from tpumigrate.editing.editor import Editor

CONCATS = ("tf.concat", "tf.python.ops.array_ops.concat")
UNKNOWN_COUNT = "the number of iterations is not known when it starts"
READ_IN_LOOP = "the loop also uses it in another way"
UNEVEN_PIECES = "the pieces may differ in shape"


class Growth(NamedTuple):
    """`tf.concat([name, *pieces], axis)`, or the pieces first."""

    call: ast.Call
    name: ast.Name
    pieces: list[ast.expr]
    axis: int | None
    prepends: bool
    at_an_end: bool
    """False if the variable stands between pieces, or among unpacked ones."""


def growth_of(module: Module, value: ast.AST | None, name: str) -> Growth | None:
    if not (isinstance(value, ast.Call) and module.api_name(value.func) in CONCATS):
        return None
    items: list[ast.expr] = getattr(argument(value, 0, "values"), "elts", [])
    own = [item for item in items if isinstance(item, ast.Name) and item.id == name]
    if not own or len(items) < 2:
        return None
    axis = argument(value, 1, "axis")
    pieces = [item for item in items if item is not own[0]]
    is_plain = not any(isinstance(item, ast.Starred) for item in items)
    at_an_end = is_plain and own[0] in (items[0], items[-1])
    number = integer(axis and sole_value(module, axis))
    return Growth(value, own[0], pieces, number, own[0] is items[-1], at_an_end)


def report(file: Editor, growth: Growth, obstacle: str | None, unsafe: str | None = None) -> bool:
    """Report the fix, or the obstacle to it. Says whether to make the fix."""
    problem = f"`{growth.name.id}` grows in a graph loop, and XLA needs it to keep one shape."
    if obstacle is None:
        return file.fix(RULE, growth.call, f"{problem} Its pieces go to a `TensorArray`.", unsafe)
    advice = "Allocate the greatest size before the loop, and update that in place."
    file.manual(RULE, growth.call, f"{problem} It was left, as {obstacle}. {advice}")
    return False
