"""Finds the function that an argument names, if the same file defines it."""

import ast
from typing import NamedTuple

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import names_in, sole_value


class Callback(NamedTuple):
    node: ast.FunctionDef | ast.Lambda
    parameters: list[str]
    """Without the `self` of a method."""
    results: list[ast.expr]

    def uses_of_argument(self, index: int) -> list[ast.Name]:
        rest = self.node.args.vararg
        name = self.parameters[index] if index < len(self.parameters) else rest and rest.arg
        return [node for node in names_in(self.node) if node.id == name]


def callback_of(module: Module, given: ast.expr | None) -> Callback | None:
    """The callback behind a lambda, an undecorated function, or `self.method`."""
    node: ast.AST | None = given and sole_value(module, given)
    is_method = isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"
    if isinstance(node, ast.Name) and len(bindings := module.bindings(node)) == 1:
        node = bindings[0].node
    elif isinstance(node, ast.Attribute) and is_method:
        owner = next((up for up in module.ancestors(node) if isinstance(up, ast.ClassDef)), None)
        methods = [b.node for b in module.all_bindings(node.attr) if b.scope is owner]
        node = methods[-1] if methods else None
    if isinstance(node, ast.Lambda):
        results = [node.body]
    elif isinstance(node, ast.FunctionDef) and not node.decorator_list:
        returns = (r for r in ast.walk(node) if isinstance(r, ast.Return))
        results = [r.value for r in returns if r.value and module.function_of(r) is node]
    else:
        return None
    parameters = [parameter.arg for parameter in node.args.posonlyargs + node.args.args]
    return Callback(node, parameters[is_method:], results)
