"""Small questions and edits that several of these rules share."""

import ast
from collections.abc import Iterator

import libcst as cst

from tpumigrate.analysis.module import Module
from tpumigrate.editing.editor import Editor

_STATIC = {"shape", "get_shape", "dtype", "size", "len"}


def called_name(node: ast.AST | None) -> str:
    """`b` for `a.b()` and for `b()`; empty for anything but a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def taker_of(module: Module, node: ast.AST) -> ast.Call | None:
    """The call that has this node as an argument."""
    parent = module.parents[node]
    parent = module.parents[parent] if isinstance(parent, ast.keyword) else parent
    return parent if isinstance(parent, ast.Call) and parent.func is not node else None


def integer(node: ast.AST | None) -> int | None:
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
    elif (called_name(node) or getattr(node, "attr", "")) not in _STATIC:
        for child in ast.iter_child_nodes(node):
            yield from values_in(child)


def sole_value(module: Module, node: ast.expr) -> ast.expr:
    """For a name that can have only one value here, that value; else the node itself."""
    bindings = module.bindings(node) if isinstance(node, ast.Name) else []
    return (len(bindings) == 1 and bindings[0].value) or node


def means_the_same_at(module: Module, expression: ast.AST, place: ast.AST) -> bool:
    return all(module.bindings(n) == module.lookup(n.id, place) for n in names_in(expression))


def fresh_name(file: Editor, wanted: str) -> str:
    while file.module.mentions(wanted):
        wanted += "_"
    return wanted


def tf_name(file: Editor, name: str, at: ast.AST) -> str:
    """Spells a name that is the same in both versions, so needs no `compat.v1`."""
    return file.spell(f"tf:{name}", at).replace(".compat.v1.", ".")


def wrap(file: Editor, node: ast.expr, function: str, *more: str) -> None:
    """Turn `node` into `function(node, *more)`."""
    template = cst.parse_expression(f"{function}({', '.join(['_', *more])})")
    call = cst.ensure_type(template, cst.Call)
    first, *rest = call.args
    file.rewrite(node, lambda old: call.with_changes(args=[first.with_changes(value=old), *rest]))
