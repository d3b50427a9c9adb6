"""Picks out the names about which a rule may ask whether they are tensors."""

import ast
from collections.abc import Iterator

from tpumigrate.analysis.callbacks import callback_of
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement import call_names
from tpumigrate.analysis.syntax import names_in, sole_value
from tpumigrate.analysis.tree import argument

_OF_INTEREST = {"concat", "while_loop", *call_names.INITIAL_VALUES}


def possible_tensors(module: Module) -> Iterator[ast.Name]:
    """Those in the expressions that rules look into, and those that they were computed from."""
    for expression in _expressions_of_interest(module):
        waiting = [(name, True) for name in names_in(expression)]
        seen = {name for name, _ in waiting}
        while waiting:
            name, is_direct = waiting.pop()
            if type(name.ctx) is ast.Load and not module.name_of(name):
                yield name
                value = sole_value(module, name)
                # The length of a slice is worked out through any number of sums and products.
                if is_direct or (type(expression) is ast.Slice and type(value) is ast.BinOp):
                    sources = [source for source in names_in(value) if source not in seen]
                    seen.update(sources)
                    waiting += [(source, False) for source in sources]


def _expressions_of_interest(module: Module) -> Iterator[ast.AST]:
    for window in module.nodes(ast.Slice):
        if window.lower and window.upper and not isinstance(window.lower, ast.Constant):
            yield window
    for name, calls in module.calls.items():
        last = name.rpartition(".")[2]
        for call in calls if last in _OF_INTEREST else ():
            if last == "concat":
                loops = (up for up in module.ancestors(call) if isinstance(up, ast.For | ast.While))
                yield from (up.iter if isinstance(up, ast.For) else up.test for up in loops)
            elif last == "while_loop":
                yield from _loop_bounds(module, call)
            elif value := argument(call, *call_names.INITIAL_VALUES[last]):
                yield value


def _loop_bounds(module: Module, call: ast.Call) -> Iterator[ast.expr]:
    """What the condition of a `tf.while_loop` that may grow a tensor can compare a counter to."""
    condition = callback_of(module, argument(call, 0, "cond"))
    if condition and "concat" in module.text:
        yield from condition.results
        yield from filter(None, [argument(call, 2, "loop_vars")])
