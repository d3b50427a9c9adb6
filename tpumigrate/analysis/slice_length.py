"""The length of a slice: the difference between its bounds, worked out as polynomials."""

import ast
from collections import Counter
from collections.abc import Callable

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import integer, means_the_same_at, sole_value

Polynomial = Counter[tuple[str, ...]]
"""From the factors of each term, as code, to its coefficient."""


def slice_length(
    module: Module, window: ast.Slice, varies: Callable[[ast.AST], bool]
) -> str | None:
    """Code for `upper - lower`, if everything that varies cancels out."""
    varying: set[str] = set()

    def expand(node: ast.expr) -> Polynomial:
        if (number := integer(node)) is not None:
            return Counter({(): number})
        value = sole_value(module, node)
        if value is not node and varies(node) and isinstance(value, ast.BinOp):
            if means_the_same_at(module, value, window):
                return expand(value)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
            return _combine(expand(node.left), node.op, expand(node.right))
        code = ast.unparse(node)
        is_plain = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        code = code if is_plain else f"({code})"
        if varies(node):
            varying.add(code)
        return Counter({(code,): 1})

    assert window.lower and window.upper
    difference = _combine(expand(window.upper), ast.Sub(), expand(window.lower))
    terms = sorted(
        ((factors, count) for factors, count in difference.items() if count),
        key=lambda term: (term[1] < 0, not term[0]),
    )
    if not terms or any(varying.intersection(factors) for factors, _ in terms):
        return None
    code = " ".join(_term(factors, count) for factors, count in terms)
    return code.removeprefix("+ ")


def _combine(left: Polynomial, operator: ast.operator, right: Polynomial) -> Polynomial:
    if isinstance(operator, ast.Mult):
        product: Polynomial = Counter()
        for factors, count in left.items():
            for others, times in right.items():
                product[tuple(sorted(factors + others))] += count * times
        return product
    (left.update if isinstance(operator, ast.Add) else left.subtract)(right)
    return left


def _term(factors: tuple[str, ...], count: int) -> str:
    number = [] if factors and abs(count) == 1 else [str(abs(count))]
    return ("- " if count < 0 else "+ ") + " * ".join([*number, *factors])
