"""Puts a call around an expression."""

from __future__ import annotations

import ast

from tpumigrate.analysis.tree import end_position
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor


def wrap(file: Editor, node: ast.expr, function: str, *more: str) -> None:
    """Turn `node` into `function(node, *more)`."""
    template = cst.parse_expression(f"{function}({', '.join(['_', *more])})")
    call = cst.ensure_type(template, cst.Call)
    first, *rest = call.args
    parent = file.module.parents[node]
    # In `f(x for x in y)`, the generator's parentheses are also the call's.
    if isinstance(parent, ast.Call) and end_position(parent) == end_position(node):
        call = call.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    file.rewrite(node, lambda old: call.with_changes(args=[first.with_changes(value=old), *rest]))


def spell_in_both_versions(file: Editor, name: str, at: ast.AST) -> str:
    """Code for a TensorFlow name that means the same in 1 and 2, so needs no `compat.v1`."""
    return file.spell(f"tf:{name}", at).replace(".compat.v1.", ".")
