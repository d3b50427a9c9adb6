"""The fix for `tf.while_loop`, which `tpu_support.loops.while_loop` replaces."""

from __future__ import annotations

import ast

from tpumigrate.analysis.callbacks import Callback, callback_of
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.queries import runs_in
from tpumigrate.analysis.placement.result import Place
from tpumigrate.analysis.syntax import names_in, sole_value
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.tpu.growing_loop import RULE, counters, pieces
from tpumigrate.codemods.tpu.growing_loop.growth import (
    READ_IN_LOOP,
    UNEVEN_PIECES,
    UNKNOWN_COUNT,
    Growth,
    growth_of,
    report,
)
from tpumigrate.editing import cst
from tpumigrate.editing.calls import append_keyword
from tpumigrate.editing.editor import Editor


@RULE.on_call("tf.while_loop")
def collect_pieces(file: Editor, call: ast.Call) -> None:
    module = file.module
    if not runs_in(file, call, Place.DEVICE):
        return
    body = callback_of(module, argument(call, 1, "body"))
    if body is None or not body.results:
        return
    returned: list[ast.expr] = getattr(sole_value(module, body.results[-1]), "elts", [])
    growths = {
        at: growth
        for at, (name, value) in enumerate(zip(body.parameters, returned, strict=False))
        if (growth := growth_of(module, _last_value(module, value), name))
        if any(isinstance(binding.node, ast.arg) for binding in module.bindings(growth.name))
    }
    if not growths:
        return
    cond = callback_of(module, argument(call, 0, "cond"))
    counting = cond and _counter_keywords(file, call, cond, body, returned)
    obstacle = UNKNOWN_COUNT if not (cond and counting) else None
    # One variable that still grows would keep the loop from compiling.
    if cond and any(_is_read(module, at, growths[at], cond, body, returned[at]) for at in growths):
        obstacle = obstacle or READ_IN_LOOP
    stored = {name.id for name in names_in(body.node) if not isinstance(name.ctx, ast.Load)}
    added = [piece for growth in growths.values() for piece in growth.pieces]
    windows = pieces.windows_in(module, added, body.node, {*stored, *body.parameters})
    obstacle = obstacle or (UNEVEN_PIECES if windows is None else None)
    risk = pieces.risk_of(windows)
    growths = {at: each for at, each in growths.items() if report(file, each, obstacle, risk)}
    if growths and counting:
        pieces.make_static(file, windows)
        keywords = {"grows": str({at: growth.axis for at, growth in growths.items()}), **counting}
        if prepends := [at for at, growth in growths.items() if growth.prepends]:
            keywords["prepends"] = str(prepends)
        file.replace(call.func, file.spell("tpu_support.loops:while_loop", call))
        file.rewrite(call, lambda node: _with_keywords(node, keywords))


def _with_keywords(call: cst.Call, keywords: dict[str, str]) -> cst.Call:
    for keyword, code in keywords.items():
        call = append_keyword(call, keyword, code)
    return call


def _last_value(module: Module, value: ast.expr) -> ast.AST:
    """What a returned name was last given, or the `+=` that changed it."""
    bindings = module.bindings(value) if isinstance(value, ast.Name) else []
    if not bindings or isinstance(bindings[-1].node, ast.arg):
        return value
    return bindings[-1].value or module.parents[bindings[-1].node]


def _is_set_once(module: Module, body: Callback, name: ast.expr, parameter: str) -> bool:
    """Whether a returned value is computed once, on every path, from the parameter as it came."""
    names = {parameter, getattr(name, "id", parameter)}
    stored = [n for n in names_in(body.node) if n.id in names and not isinstance(n.ctx, ast.Load)]
    if not isinstance(name, ast.Name):
        return not stored
    is_plain = len(stored) == 1 and stored[0].id == name.id
    return is_plain and module.parents[module.statement_of(stored[0])] is body.node


def _counter_keywords(
    file: Editor, call: ast.Call, cond: Callback, body: Callback, returned: list[ast.expr]
) -> dict[str, str] | None:
    """The keywords that tell the helper how often the loop runs."""
    module = file.module
    if len(cond.results) != 1 or len(body.results) != 1:
        return None
    bound = counters.bound_of(cond.results[0], cond.parameters)
    if bound is None or len(call.args) > 4 or unpacks_arguments(call):
        return None
    at = cond.parameters.index(bound.counter)
    if at >= min(len(body.parameters), len(returned)) or len(cond.uses_of_argument(at)) != 1:
        return None
    in_body = bound._replace(counter=body.parameters[at])
    step = counters.step_of(_last_value(module, returned[at]), in_body)
    if step is None or not _is_set_once(module, body, returned[at], in_body.counter):
        return None
    stop = _bound_at_call(module, bound.stop, call, cond, body, returned)
    if stop is None or not counters.is_known_in_advance(file, stop):
        return None
    keywords = {"counter": str(at), "stop": ast.unparse(stop)}
    if step != 1:
        keywords["step"] = str(step)
    return {**keywords, "inclusive": "True"} if bound.inclusive else keywords


def _bound_at_call(
    module: Module,
    stop: ast.expr,
    call: ast.Call,
    cond: Callback,
    body: Callback,
    returned: list[ast.expr],
) -> ast.expr | None:
    """The bound as the call can write it. It may be a loop variable that is passed through."""
    if isinstance(stop, ast.Name) and stop.id in cond.parameters:
        at = cond.parameters.index(stop.id)
        initial = getattr(argument(call, 2, "loop_vars"), "elts", [])
        if at >= min(len(initial), len(returned), len(body.parameters)):
            return None
        is_unchanged = getattr(_last_value(module, returned[at]), "id", None) == body.parameters[at]
        return initial[at] if is_unchanged else None
    for name in names_in(stop):
        seen, here = module.bindings(name), module.lookup(name.id, call)
        if name.id != "self" and not (set(here) <= set(seen) and bool(here) == bool(seen)):
            return None
    return stop


def _is_read(
    module: Module, at: int, growth: Growth, cond: Callback, body: Callback, result: ast.expr
) -> bool:
    """Whether the loop does anything with the variable but add to one end of it."""
    names = {growth.name.id, getattr(result, "id", "")}
    reads = [n for n in names_in(body.node) if n.id in names and isinstance(n.ctx, ast.Load)]
    return (
        bool(cond.uses_of_argument(at))
        or any(read not in (growth.name, result) for read in reads)
        or not _is_set_once(module, body, result, growth.name.id)
        or not growth.at_an_end
        or growth.axis is None
    )
