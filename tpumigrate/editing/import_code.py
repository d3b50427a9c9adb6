"""Writes import statements."""

from __future__ import annotations

import ast
from collections.abc import Callable

from tpumigrate.analysis.support_location import Home
from tpumigrate.config.support import PACKAGE
from tpumigrate.editing import cst
from tpumigrate.editing.splice import Splice
from tpumigrate.names.spelling import V1, is_within

_LINE_LENGTH = 78


def import_statement(module: str, member: str, local: str, find_home: Callable[[], Home]) -> str:
    """Binds `local` to a module, or to its `member`. `find_home` locates support modules."""
    if not member:
        if module == V1 or "." not in module:
            return f"import {module}" + (f" as {local}" if local != module else "")
        module, _, member = module.rpartition(".")
    tail = f"import {member}" + (f" as {local}" if local != member else "")
    if not is_within(module, PACKAGE):
        return f"from {module} {tail}"
    home = find_home()
    module = home.package + module.removeprefix(PACKAGE)
    if home.either_way:
        return f"if __package__:\n    from .{module} {tail}\nelse:\n    from {module} {tail}"
    return f"from {module} {tail}"


def merged_imports(codes: list[str]) -> list[str]:
    """Names that came from one statement, and go to one module, stay on one line if they fit."""
    merged: list[str] = []
    for code in codes:
        module, _, names = code.partition(" import ")
        follows = bool(merged) and merged[-1].startswith(f"{module} import ")
        if follows and code.startswith("from ") and len(merged[-1] + names) < _LINE_LENGTH:
            merged[-1] += f", {names}"
        else:
            merged.append(code)
    return merged


def import_without(
    splice: Splice, statement: ast.Import | ast.ImportFrom, removed: set[ast.alias]
) -> str:
    indent = splice.indent(statement)
    code = splice.source(statement).replace("\r\n", "\n").replace(f"\n{indent}", "\n")
    line = cst.ensure_type(cst.parse_statement(code), cst.SimpleStatementLine)
    node = line.body[0]
    assert isinstance(node, cst.Import | cst.ImportFrom)
    assert not isinstance(node.names, cst.ImportStar)
    kept = [n for n, a in zip(node.names, statement.names, strict=True) if a not in removed]
    kept[-1] = kept[-1].with_changes(comma=node.names[-1].comma)
    return cst.Module([]).code_for_node(node.with_changes(names=kept))
