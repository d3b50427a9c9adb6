"""Small questions about expressions."""

import ast
from collections.abc import Iterator

from tpumigrate.analysis.module import Module

_GIVES_SHAPE_OR_TYPE = {"shape", "get_shape", "dtype", "size", "len"}


def called_name(node: ast.AST | None) -> str:
    """`b` for `a.b()` and for `b()`; empty for anything but a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def original_name(module: Module, call: ast.Call) -> str:
    """Like `called_name`, but `b` also for `c()` after `from a import b as c`."""
    return (module.api_name(call.func) or called_name(call)).rpartition(".")[2]


def call_taking(module: Module, node: ast.AST) -> ast.Call | None:
    """The call that has this node as an argument."""
    parent = module.parents[node]
    parent = module.parents[parent] if isinstance(parent, ast.keyword) else parent
    return parent if isinstance(parent, ast.Call) and parent.func is not node else None


def is_in_with(module: Module, node: ast.AST, manager: str) -> bool:
    """Whether the node is inside a block such as `with tf.manager():`."""
    blocks = (up for up in module.ancestors(node) if isinstance(up, ast.With))
    return any(called_name(item.context_expr) == manager for up in blocks for item in up.items)


def integer(node: ast.AST | None) -> int | None:
    """The value of a literal such as `3` or `-3`."""
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
    return None


def names_in(node: ast.AST) -> Iterator[ast.Name]:
    return (part for part in ast.walk(node) if isinstance(part, ast.Name))


def values_in(node: ast.AST) -> Iterator[ast.Name]:
    """The names whose values an expression reads, and not just their shapes."""
    if isinstance(node, ast.Name):
        yield node
    elif (called_name(node) or getattr(node, "attr", "")) not in _GIVES_SHAPE_OR_TYPE:
        for child in ast.iter_child_nodes(node):
            yield from values_in(child)


def sole_value(module: Module, node: ast.expr) -> ast.expr:
    """For a name that can have only one value here, that value; else the node itself."""
    bindings = module.bindings(node) if isinstance(node, ast.Name) else []
    return (len(bindings) == 1 and bindings[0].value) or node


def means_the_same_at(module: Module, expression: ast.AST, place: ast.AST) -> bool:
    """Whether the expression's names would have the same bindings if it were moved there."""
    return all(module.bindings(n) == module.lookup(n.id, place) for n in names_in(expression))


def unused_name(module: Module, wanted: str) -> str:
    while module.mentions(wanted):
        wanted += "_"
    return wanted
