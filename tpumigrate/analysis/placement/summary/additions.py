"""The statements that put items into a list or dict that exists already."""

import ast
from collections.abc import Iterator

from tpumigrate.analysis.module import Module

ADD_ONE = ("append", "insert")
ADD_MANY = ("extend", "update")


def containers_added_to(module: Module) -> Iterator[ast.expr]:
    """The `x` of each `x.append(item)`, `x[key] = item` and their like."""
    for method in (*ADD_ONE, *ADD_MANY):
        for call in module.method_calls.get(method, ()):
            if isinstance(call.func, ast.Attribute):
                yield call.func.value
    yield from (item.value for item in module.nodes(ast.Subscript) if type(item.ctx) is ast.Store)
