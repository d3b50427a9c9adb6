"""Which `for` and `while` statements AutoGraph turns into graph loops, and how often they run."""

import ast
from typing import NamedTuple

from tpumigrate.analysis.placement.queries import origin
from tpumigrate.analysis.placement.result import Origin
from tpumigrate.analysis.syntax import called_name, names_in, sole_value, values_in
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.tpu.growing_loop import counters
from tpumigrate.editing.editor import Editor

Loop = ast.For | ast.While

_MAKES_A_LIST = ("unstack", "split", "flatten")


class Count(NamedTuple):
    """Code for a number of iterations. Its function is spelled only once the fix is made."""

    function: str | None
    """One of TensorFlow's, or `trips` of `tpu_support.loops`."""
    rest: str


def options_of(loop: Loop) -> ast.Call | None:
    calls = (statement.value for statement in loop.body if isinstance(statement, ast.Expr))
    found = (c for c in calls if isinstance(c, ast.Call) and called_name(c) == "set_loop_options")
    return next(found, None)


def invariants_of(loop: Loop) -> ast.expr | None:
    options = options_of(loop)
    return options and argument(options, None, "shape_invariants")


def graph_loop_around(file: Editor, node: ast.AST) -> Loop | None:
    """The innermost one. A loop over Python values is unrolled, and may change any shape."""
    for up in file.module.ancestors(node):
        if isinstance(up, ast.FunctionDef | ast.Lambda):
            break
        if isinstance(up, ast.For | ast.While) and _is_graph_loop(file, up):
            return up
    return None


def _is_graph_loop(file: Editor, loop: Loop) -> bool:
    module, header = file.module, loop.iter if isinstance(loop, ast.For) else loop.test
    called = (module.api_name(n.func) for n in ast.walk(header) if isinstance(n, ast.Call))
    ops = [name for name in called if name and name.startswith("tf.")]
    if any(not op.endswith(_MAKES_A_LIST) for op in ops):
        return True
    highest = max((origin(file, name) for name in values_in(header)), default=Origin.PYTHON)
    counts = isinstance(loop, ast.While) or called_name(header) == "range"
    # `for x in features` may as well go through a tuple; shape invariants settle it.
    if invariants_of(loop) and (highest >= Origin.UNKNOWN or not (counts or ops)):
        return not isinstance(sole_value(module, header), ast.List | ast.Tuple)
    return counts and highest >= Origin.TENSOR


def stores(loop: Loop, name: str | None = None) -> list[ast.Name]:
    """The names that the loop assigns to: all of them, or those with one identifier."""
    stored = (node for node in names_in(loop) if isinstance(node.ctx, ast.Store))
    return [node for node in stored if name in (None, node.id)]


def count_of(file: Editor, loop: Loop) -> Count | None:
    """The number of iterations, as it can be computed just above the loop."""
    jumps = (ast.Break, ast.Continue, ast.Return)
    options = options_of(loop)
    if loop.orelse or any(isinstance(node, jumps) for node in ast.walk(loop)):
        return None
    if options and (options.args or argument(options, None, "maximum_iterations")):
        return None
    if isinstance(loop, ast.While):
        return _count_of_while(file, loop)
    over = loop.iter
    if isinstance(over, ast.Call) and called_name(over) == "enumerate" and len(over.args) == 1:
        over = over.args[0]
    if isinstance(over, ast.Name):
        is_tensor = origin(file, over) >= Origin.TENSOR
        return Count("shape", f"({over.id})[0]") if is_tensor else None
    if not (isinstance(over, ast.Call) and called_name(over) == "range"):
        return None
    if not counters.is_known_in_advance(file, over):
        return None
    if isinstance(over.func, ast.Attribute):
        return Count("size", f"({ast.unparse(over)})")
    bounds = ", ".join(map(ast.unparse, over.args))
    return Count(None, bounds) if len(over.args) == 1 else Count("trips", f"({bounds})")


def _count_of_while(file: Editor, loop: ast.While) -> Count | None:
    changing = {name.id for name in stores(loop)}
    bound = counters.bound_of(loop.test, changing)
    if bound is None or not counters.is_known_in_advance(file, bound.stop, changing):
        return None
    counter = next(name for name in names_in(loop.test) if name.id == bound.counter)
    updates = [file.module.statement_of(name) for name in stores(loop, bound.counter)]
    step = counters.step_of(updates[0], bound) if len(updates) == 1 else None
    if step is None or updates[0] not in loop.body or origin(file, counter) is Origin.DATA:
        return None
    more = (f", {step}" if step != 1 else "") + (", inclusive=True" if bound.inclusive else "")
    return Count("trips", f"({bound.counter}, {ast.unparse(bound.stop)}{more})")
