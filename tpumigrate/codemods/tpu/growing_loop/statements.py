"""Which `for` and `while` statements AutoGraph turns into graph loops, and how often they run."""

import ast

from tpumigrate.analysis.placement.answer import Origin
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.tpu.growing_loop import parts
from tpumigrate.codemods.tpu.places import origin
from tpumigrate.codemods.tpu.syntax import called_name, names_in, sole_value, tf_name, values_in
from tpumigrate.editing.editor import Editor

Loop = ast.For | ast.While

HELPERS = "<loops>"
"""Stands for `tpu_support.loops` in a count, which is imported only if the fix is made."""


def options_of(loop: Loop) -> ast.Call | None:
    calls = (statement.value for statement in loop.body if isinstance(statement, ast.Expr))
    found = (c for c in calls if isinstance(c, ast.Call) and called_name(c) == "set_loop_options")
    return next(found, None)


def invariants_of(loop: Loop) -> ast.expr | None:
    options = options_of(loop)
    return options and argument(options, None, "shape_invariants")


def graph_loops_around(file: Editor, node: ast.AST) -> list[Loop]:
    """The innermost first. A loop over Python values is unrolled, and may change any shape."""
    module, loops = file.module, []
    for up in module.ancestors(node):
        if isinstance(up, ast.FunctionDef | ast.Lambda):
            break
        if isinstance(up, ast.For | ast.While):
            header = up.iter if isinstance(up, ast.For) else up.test
            names = (module.api_name(n.func) for n in ast.walk(header) if isinstance(n, ast.Call))
            ops = [name for name in names if name and name.startswith("tf.")]
            highest = max((origin(file, n) for n in values_in(header)), default=Origin.PYTHON)
            # `for x in features` may as well go through a tuple; shape invariants settle it.
            is_count = isinstance(up, ast.While) or called_name(header) == "range"
            if any(not op.endswith(("unstack", "split", "flatten")) for op in ops):
                loops.append(up)
            elif invariants_of(up) and (highest >= Origin.UNKNOWN or (not is_count and not ops)):
                loops += (
                    [] if isinstance(sole_value(module, header), ast.List | ast.Tuple) else [up]
                )
            elif is_count and highest >= Origin.TENSOR:
                loops.append(up)
    return loops


def stores(loop: Loop, name: str | None = None) -> list[ast.Name]:
    stored = (node for node in names_in(loop) if not isinstance(node.ctx, ast.Load))
    return [node for node in stored if name in (None, node.id)]


def count_of(file: Editor, loop: Loop) -> str | None:
    """Code for the number of iterations, valid just above the loop."""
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
        return f"{tf_name(file, 'shape', loop)}({over.id})[0]" if is_tensor else None
    if not (isinstance(over, ast.Call) and called_name(over) == "range"):
        return None
    if not parts.is_known_in_advance(file, over):
        return None
    if isinstance(over.func, ast.Attribute):
        return f"{tf_name(file, 'size', loop)}({ast.unparse(over)})"
    bounds = ", ".join(map(ast.unparse, over.args))
    return bounds if len(over.args) == 1 else f"{HELPERS}.trips({bounds})"


def _count_of_while(file: Editor, loop: ast.While) -> str | None:
    changing = {name.id for name in stores(loop)}
    bound = parts.bound_of(loop.test, changing)
    if bound is None or not parts.is_known_in_advance(file, bound.stop, changing):
        return None
    counter = next(name for name in names_in(loop.test) if name.id == bound.counter)
    updates = [file.module.statement_of(name) for name in stores(loop, bound.counter)]
    step = parts.step_of(updates[0], bound) if len(updates) == 1 else None
    if step is None or updates[0] not in loop.body or origin(file, counter) is Origin.DATA:
        return None
    more = (f", {step}" if step != 1 else "") + (", inclusive=True" if bound.inclusive else "")
    return f"{HELPERS}.trips({bound.counter}, {ast.unparse(bound.stop)}{more})"
