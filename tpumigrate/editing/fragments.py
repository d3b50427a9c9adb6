"""Runs a libcst transform on one expression or statement, given as text."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tpumigrate.editing import cst

Transform = Callable[[Any], "cst.CSTNode"]


def rewrite_expression(code: str, transform: Transform) -> str:
    # As an argument, it may span lines and still has no parentheses of ours.
    bare_yield = code.startswith("yield")
    holder: Any = cst.parse_expression(f"[({code})]" if bare_yield else f"[{code},]")
    node = holder.elements[0].value if len(holder.elements) == 1 else cst.parse_expression(code)
    return cst.Module([]).code_for_node(transform(node))


def rewrite_statement(code: str, transform: Transform, indent: str, newline: str) -> str:
    """Simple statements arrive as libcst's small statements, such as `Assign`."""
    opening = f"if 1:{newline}{indent}" if indent else ""
    module = cst.parse_module(f"{opening}{code}{newline}")
    old: Any = module.body[0].body.body[0] if indent else module.body[0]  # type: ignore[union-attr]
    if isinstance(old, cst.SimpleStatementLine):
        old = old.body[0]
    changed: Any = module.deep_replace(old, transform(old))
    return str(changed.code.removeprefix(opening).removesuffix(newline))
