"""Code that already allows for a name being gone from Python or a library."""

import ast
import operator
import re
from typing import Any

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import called_name, sole_value

PythonVersion = tuple[int, int]

_MISSING = {"AttributeError", "ImportError", "ModuleNotFoundError"}
_ABOUT_VERSIONS = re.compile(r"(?i)\bpy(thon)?_?[23]|sys\.(hex)?version|__version__|python_version")
_COMPARISONS = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip


def is_guarded(module: Module, node: ast.AST, python: PythonVersion) -> bool:
    """Whether this is skipped on that Python, or the program has a way on if it fails."""
    use = node
    for parent in module.ancestors(node):
        if isinstance(parent, ast.ExceptHandler) and _caught(parent) & _MISSING:
            return True
        if isinstance(parent, ast.Try) and node in parent.body and _recovers(parent):
            if module.function_of(parent) is module.function_of(use):
                return True
        if isinstance(parent, ast.If | ast.IfExp) and node is not parent.test:
            in_body = node in parent.body if isinstance(parent, ast.If) else node is parent.body
            if _may_rule_out(module, parent.test, in_body, python):
                return True
        if isinstance(parent, ast.BoolOp):
            needed = isinstance(parent.op, ast.And)
            earlier = parent.values[: parent.values.index(node)]  # type: ignore[arg-type]
            if any(_may_rule_out(module, test, needed, python) for test in earlier):
                return True
        if isinstance(node, ast.stmt) and _follows_early_return(module, node, python):
            return True
        node = parent
    return False


def _caught(handler: ast.ExceptHandler) -> set[str]:
    parts = ast.walk(handler.type) if handler.type else ()
    return {part.id for part in parts if isinstance(part, ast.Name)} or {"Exception"}


def _recovers(attempt: ast.Try) -> bool:
    """`except Exception` counts only around imports: elsewhere it would hide the failure."""
    only_imports = all(isinstance(s, ast.Import | ast.ImportFrom) for s in attempt.body)
    expected = _MISSING | {"Exception"} if only_imports else _MISSING
    return any(_caught(h) & expected and any(map(_is_fallback, h.body)) for h in attempt.handlers)


def _is_fallback(statement: ast.stmt) -> bool:
    """`pass`, a message or `name = None` would only switch a feature off in silence."""
    if isinstance(statement, ast.Assign | ast.Return):
        return not isinstance(statement.value, ast.Constant | None)
    return not isinstance(statement, ast.Pass | ast.Expr | ast.Raise)


def _follows_early_return(module: Module, statement: ast.stmt, python: PythonVersion) -> bool:
    block = module.block_of(statement)
    return any(
        isinstance(earlier, ast.If)
        and isinstance(earlier.body[-1], ast.Return)
        and _may_rule_out(module, earlier.test, False, python)
        for earlier in block[: block.index(statement)]
    )


def _may_rule_out(module: Module, test: ast.expr, needed: bool, python: PythonVersion) -> bool:
    """Whether a test of versions or features may keep the code that needs this outcome away."""
    test = sole_value(module, test)
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        operand = sole_value(module, test.operand)
        is_negated_again = isinstance(operand, ast.UnaryOp)  # as in `done = not done`
        return not is_negated_again and _may_rule_out(module, operand, not needed, python)
    if (outcome := _outcome(test, python)) is not None:
        return outcome != needed
    calls = (part for part in ast.walk(test) if isinstance(part, ast.Call) and part.args)
    asks = any(called_name(c) == "hasattr" and module.name_of(c.args[0]) for c in calls)
    return asks or bool(_ABOUT_VERSIONS.search(ast.unparse(test)))


def _outcome(test: ast.expr, python: PythonVersion) -> bool | None:
    """The value of the usual tests of Python's version."""
    if (flag := ast.unparse(test).rpartition(".")[2]) in ("PY2", "PY3"):
        return flag == "PY3"
    match test:
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            spellings = {"": (*python, 0), "[:2]": python, "[0]": python[0], ".major": python[0]}
            try:
                version: Any = spellings[ast.unparse(left).removeprefix("sys.version_info")]
                return bool(_COMPARISONS[type(comparison)](version, ast.literal_eval(right)))
            except (KeyError, TypeError, ValueError):
                return None
    return None
