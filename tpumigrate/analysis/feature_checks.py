"""Code that tries a TensorFlow name to find out which version it is running on."""

import ast
import re

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.scopes import bound_name, imported_name
from tpumigrate.analysis.tree import end_position, is_none, position
from tpumigrate.analysis.version_checks import is_under_version_check
from tpumigrate.config.settings import Target
from tpumigrate.names import public_api
from tpumigrate.names.replacements import replacement_for
from tpumigrate.names.spelling import is_tensorflow, without_compat


def is_feature_checked(module: Module, node: ast.AST) -> bool:
    """Whether the program has a working fallback for this name being missing."""
    error = "ImportError" if isinstance(node, ast.alias) else "AttributeError"
    for parent in module.ancestors(node):
        if isinstance(parent, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            return False
        if isinstance(parent, ast.Try) and node in parent.body:
            for handler in parent.handlers:
                if _catches(handler, error) and not isinstance(handler.body[-1], ast.Raise):
                    if _is_only_a_test(module, parent):
                        return node is parent.body[0]
                    if _falls_back(module, parent, handler, node):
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
            if missing and (of_anything or any(_tensorflow_names(module, s) for s in body)):
                return True
    return False


def never_runs(module: Module, node: ast.AST, target: Target) -> bool:
    """Whether this follows a check that fails on the target, or is a fallback that it skips."""
    if check := _check_before(module, node):
        return any(replacement_for(name, target) for name in _tensorflow_names(module, check))
    if not is_fallback(module, node):
        return False
    handler = next(up for up in module.ancestors(node) if isinstance(up, ast.ExceptHandler))
    body = getattr(module.parents[handler], "body", [])
    tried = [name for statement in body for name in _tensorflow_names(module, statement)]
    return all(isinstance(s, ast.Import | ast.ImportFrom | ast.Assign) for s in body) and all(
        replacement_for(name, target) is None
        and (not public_api.is_public(name) or public_api.exists(name, target, v1=True))
        for name in tried
    )


def depends_on_version(module: Module, node: ast.AST) -> bool:
    """Whether this is one arm of code written for several versions, and so shows none."""
    if is_feature_checked(module, node) or is_fallback(module, node) or _check_before(module, node):
        return True
    return is_under_version_check(module, node)


def _tensorflow_names(module: Module, statement: ast.stmt) -> list[str]:
    names = (
        imported_name(module.parents[n], n) if isinstance(n, ast.alias) else module.name_of(n)
        for n in ast.walk(statement)
        if not isinstance(getattr(n, "ctx", None), ast.Store)
    )
    return [name for name in names if name and is_tensorflow(name)]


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


def _check_before(module: Module, node: ast.AST) -> ast.stmt | None:
    """The statement that only tries a name, and keeps the node from running if that is missing."""
    for attempt in module.nodes(ast.Try):
        if _returns_if_missing(attempt) and _follows(module, attempt, node):
            if _is_only_a_test(module, attempt) and _tensorflow_names(module, attempt.body[0]):
                return attempt.body[0]
    for parent in module.ancestors(node):
        if isinstance(parent, ast.Try) and node in parent.body[1:]:
            return parent.body[0] if _is_only_a_test(module, parent) else None
        node = parent
    return None


def _returns_if_missing(attempt: ast.Try) -> bool:
    return any(
        isinstance(handler.body[-1], ast.Return) and _catches(handler, "AttributeError")
        for handler in attempt.handlers
    )


def _follows(module: Module, statement: ast.stmt, node: ast.AST) -> bool:
    """Whether the node is in a later statement of the same block."""
    block = module.block_of(statement)
    later = block[block.index(statement) + 1 :]
    return any(up in later for up in (node, *module.ancestors(node)))


def _is_only_a_test(module: Module, attempt: ast.Try) -> bool:
    """Whether the block starts by evaluating a name for nothing but the exception."""
    first = attempt.body[0]
    if isinstance(first, ast.Assign) and getattr(first.targets[0], "id", None) == "_":
        return isinstance(first.value, ast.Attribute)
    if isinstance(first, ast.Import | ast.ImportFrom):
        bindings = [module.binding_of(alias) for alias in first.names if alias.name != "*"]
        sets_flag = any(ast.unparse(s).endswith((" = True", " = False")) for s in attempt.body)
        return sets_flag and bool(bindings) and not any(map(module.uses, bindings))
    return isinstance(first, ast.Expr) and isinstance(first.value, ast.Attribute)


def _falls_back(
    module: Module, attempt: ast.Try, handler: ast.ExceptHandler, tried: ast.AST
) -> bool:
    """`slim = None`, a message or `pass` only switch the feature off; that is no fallback."""
    value = getattr(tried, "value", None)
    if isinstance(tried, ast.Expr) and not module.name_of(getattr(value, "func", tried)):
        return False  # the name is only handed to something else, whose effect is wanted
    only_names = isinstance(tried, ast.Import | ast.ImportFrom) or isinstance(value, ast.Attribute)
    expects_it = not _catches(handler, "Exception")
    spelled = [without_compat(n) for s in handler.body for n in _tensorflow_names(module, s)]
    other_spelling = any("." in name and ".logging" not in name for name in spelled)
    if not (only_names or expects_it or (other_spelling and tried is attempt.body[0])):
        return False  # it guards against the code's own errors
    if isinstance(tried, ast.Return) or other_spelling:
        return True
    last = handler.body[-1]
    if isinstance(last, ast.Return) and last.value and not is_none(last.value):
        return True
    return bool(_given_a_value(attempt.body) & _given_a_value(handler.body))


def _given_a_value(block: list[ast.stmt]) -> set[str]:
    """The names that a block binds to something other than a constant."""
    names = set()
    for node in (node for statement in block for node in ast.walk(statement)):
        if isinstance(node, ast.alias):
            names.add(bound_name(node))
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Constant):
            names.update(map(ast.unparse, node.targets))
    return names


def is_guarded_by_python_version(module: Module, node: ast.AST) -> bool:
    for parent in module.ancestors(node):
        if isinstance(parent, ast.Try) and any(_catches(h, "NameError") for h in parent.handlers):
            return True
        if isinstance(parent, ast.If | ast.IfExp | ast.BoolOp):
            test = ast.unparse(getattr(parent, "test", parent))
            if re.search(r"(?i)py(thon)?_?[23]|sys\.version", test):
                return True
    return False


def has_plain_imports(module: Module, lines: set[int]) -> bool:
    """Whether no `try` has one of the lines, and TensorFlow's names have one earlier binding each.

    A variable that holds such a name counts only on those lines.
    """
    tried = (range(n.lineno, end_position(n)[0] + 1) for n in module.nodes(ast.Try))
    return all(map(lines.isdisjoint, tried)) and not any(
        use.nodes[0].lineno in lines or any(binding.imported for binding in use.bindings)
        for use in module.references
        if len(use.bindings) != 1 or position(use.bindings[0].node) >= position(use.nodes[0])
    )
