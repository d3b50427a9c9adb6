"""Code that tries a TensorFlow name to find out which version it is running on."""

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.tree import is_none
from tpumigrate.names.spelling import is_tensorflow

_VERSION_NAMES = ("__version__", "VERSION")


def is_probed(module: Module, node: ast.AST) -> bool:
    """Whether the program has a working fallback for this name being missing."""
    error = "ImportError" if isinstance(node, ast.alias) else "AttributeError"
    for parent in module.ancestors(node):
        if isinstance(parent, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            return False
        if isinstance(parent, ast.Try) and node in parent.body:
            # A long block is guarded against its own errors, not against a missing name.
            short = len(parent.body) <= 3 or error == "ImportError"
            if short and any(
                _catches(h, error) and _falls_back(parent, h) for h in parent.handlers
            ):
                return True
        elif isinstance(parent, ast.If | ast.IfExp) and node is not parent.test:
            body = parent.body if isinstance(parent.body, list) else [parent.body]
            if node in body and _asks_hasattr(module, parent.test):
                return True
        node = parent
    return False


def is_fallback(module: Module, node: ast.AST, of_anything: bool = False) -> bool:
    """Whether this runs only after another TensorFlow name turned out to be missing."""
    for parent in module.ancestors(node):
        if isinstance(parent, ast.ExceptHandler):
            body = getattr(module.parents[parent], "body", [])
            missing = _catches(parent, "ImportError") or _catches(parent, "AttributeError")
            if missing and (of_anything or any(_mentions_tensorflow(module, s) for s in body)):
                return True
    return False


def depends_on_version(module: Module, node: ast.AST) -> bool:
    """Whether this is one arm of code written for several versions, and so shows none."""
    if is_probed(module, node) or is_fallback(module, node):
        return True
    branches = (up for up in module.ancestors(node) if isinstance(up, ast.If | ast.IfExp))
    return any(
        _asks_hasattr(module, branch.test)
        or any(
            isinstance(part, ast.Attribute)
            and part.attr in _VERSION_NAMES
            and is_tensorflow(module.name_of(part) or "")
            for part in ast.walk(branch.test)
        )
        for branch in branches
    )


def _mentions_tensorflow(module: Module, statement: ast.stmt) -> bool:
    names = (
        getattr(node, "module", None)
        or (node.name if isinstance(node, ast.alias) else module.name_of(node))
        for node in ast.walk(statement)
    )
    return any(name and is_tensorflow(name) for name in names)


def _asks_hasattr(module: Module, test: ast.expr) -> bool:
    return (
        isinstance(test, ast.Call)
        and isinstance(test.func, ast.Name)
        and test.func.id == "hasattr"
        and bool(test.args)
        and is_tensorflow(module.name_of(test.args[0]) or "")
    )


def _catches(handler: ast.ExceptHandler, error: str) -> bool:
    if handler.type is None:
        return True
    names = {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)}
    if error == "ImportError" and "ModuleNotFoundError" in names:
        return True
    return bool(names & {error, "Exception", "BaseException"})


def _falls_back(attempt: ast.Try, handler: ast.ExceptHandler) -> bool:
    """`slim = None`, a message or `pass` only switch the feature off; that is no fallback."""
    if isinstance(handler.body[-1], ast.Raise):
        return False
    if any(isinstance(s, ast.Expr) and isinstance(s.value, ast.Attribute) for s in attempt.body):
        return True  # the name is evaluated for nothing but the exception
    if all(isinstance(statement, ast.Return) for statement in attempt.body):
        return True  # the code after the `try` is the fallback
    imports = any(isinstance(s, ast.Import | ast.ImportFrom) for s in attempt.body)
    for node in ast.walk(handler):
        if isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
            return True
        if isinstance(node, ast.Assign | ast.Return) and node.value and not is_none(node.value):
            is_flag = isinstance(node.value, ast.Constant) and isinstance(node.value.value, bool)
            if not (is_flag and imports):
                return True
    # `except AttributeError: tf.other_spelling(...)`
    roots = {node.id for node in ast.walk(attempt.body[0]) if isinstance(node, ast.Name)}
    return not imports and any(
        isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in roots
        for node in ast.walk(handler)
    )
