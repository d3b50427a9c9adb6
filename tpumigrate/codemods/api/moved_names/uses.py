"""Replaces one use of a moved name, or reports that it has no replacement."""

import ast

from tpumigrate.analysis.module import Reference
from tpumigrate.codemods.api.moved_names.arguments import check_arguments
from tpumigrate.codemods.api.moved_names.destinations import (
    destination,
    placeholder,
    replacement_of,
)
from tpumigrate.codemods.api.moved_names.messages import (
    note_if_guarded,
    report_move,
    report_no_replacement,
)
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.replacements import replacement_for
from tpumigrate.names.spelling import short, without_compat


def add_prerequisites(file: Editor, name: str, node: ast.AST) -> None:
    """Import what a replacement needs in order to work, and pass on its caveat."""
    for module in _missing_prerequisites(file, name):
        file.imports.require(module, node)
    _note_caveat(file, name, node)


def _add_prerequisites_of_member(file: Editor, use: Reference) -> None:
    """The uses of one module share a finding, at the place where the module is named."""
    rule, node = rule_for(use.name, file.target), use.nodes[-1]
    subject = use.bindings[0].node if use.bindings else node
    for module in _missing_prerequisites(file, use.name):
        if file.allows(rule, node):
            message = f"`{short(use.base)}` needs `{module}`."
            if file.fix(rule, subject, message) or file.fix(rule, node, message):
                file.imports.require(module, node)
    _note_caveat(file, use.name, node)


def _missing_prerequisites(file: Editor, name: str) -> list[str]:
    modules = (f"tpu_support.{module}" for module in replacement_of(file, name).needs)
    return [module for module in modules if not file.imports.has(module)]


def _note_caveat(file: Editor, name: str, node: ast.AST) -> None:
    replacement = replacement_of(file, name)
    if replacement.note:
        message = f"`{short(replacement.name)}`: {replacement.note}"
        file.note(rule_for(name, file.target), node, message)


def check_unchanged_use(file: Editor, use: Reference) -> None:
    """A use that stays as written, because the name that it starts from is replaced."""
    node, base = use.nodes[-1], replacement_of(file, use.base)
    if not base.is_module or replacement_of(file, use.name).name == base.name:
        if not (base.to or base.is_module):
            _defer_decorator(file, use)
        elif base.to:
            check_arguments(file, use, base)
    elif note_if_guarded(file, use.name, node):
        return
    elif destination(file, use.name):
        _add_prerequisites_of_member(file, use)
        check_arguments(file, use, replacement_of(file, use.name))
    elif report_no_replacement(file, use.name, node):
        _defer_decorator(file, use)


def replace_use(file: Editor, use: Reference) -> None:
    replacement = replacement_of(file, use.name)
    node = use.node_without(replacement.attributes)
    kept = len(use.nodes) - 1 - use.nodes.index(node)
    name = use.name.rsplit(".", kept)[0]
    orphaned = any(file.imports.is_dropped(binding) for binding in use.bindings)
    if (
        use.reexported
        and replacement_for(use.base, file.target)
        and use.base != "tensorflow.contrib"
    ):
        check_unchanged_use(file, use)
    elif not use.certain:
        message = f"This may be `{short(name)}`, but its first name is also given other values."
        file.manual(rule_for(name, file.target), node, f"{message} Rename one, and migrate again.")
    elif not orphaned and note_if_guarded(file, name, node):
        return
    elif to := destination(file, use.name, kept):
        if report_move(file, name, to, node):
            _write(file, use, node, to)
            add_prerequisites(file, name, node)
            check_arguments(file, use, replacement)
    elif report_no_replacement(file, name, node) and not _defer_decorator(file, use):
        # Left as written, it would be undefined, or look like a name of the new module.
        if orphaned or _stops_import(file, use) or replacement_for(use.base, file.target):
            file.replace(node, placeholder(file, name, node))


def _write(file: Editor, use: Reference, node: ast.expr, to: str) -> None:
    meant = replacement_of(file, use.name).meant
    is_from_the_top = without_compat(use.base) == "tensorflow" and not use.reexported
    if meant and is_from_the_top and to.startswith("tf:") and _is_in_both_apis(file, to):
        file.replace(node, f"{file.source(use.nodes[0])}.{to.removeprefix('tf:')}")
    else:
        file.replace(node, file.spell(to, node))
        if not use.reexported:  # that import also runs the project's module, which may define flags
            file.imports.release(use.nodes[0])


def _is_in_both_apis(file: Editor, to: str) -> bool:
    name = to.replace("tf:", "tensorflow.")
    return public_api.is_same_in_both(name) and public_api.exists(name, file.target, v1=False)


def _stops_import(file: Editor, use: Reference) -> bool:
    """Whether the name is evaluated at import without being used: a base class, a default."""
    node = use.nodes[-1]
    parent = file.module.parents[node]
    called = isinstance(parent, ast.Call) and parent.func is node
    stored = not isinstance(getattr(node, "ctx", None), ast.Load)
    return file.module.function_of(node) is None and not (called or stored)


def _defer_decorator(file: Editor, use: Reference) -> bool:
    node = use.nodes[-1]
    parent = file.module.parents[node]
    has_arguments = isinstance(parent, ast.Call) and parent.func is node
    decorator = parent if has_arguments else node
    if decorator not in getattr(file.module.parents[decorator], "decorator_list", ()):
        return False
    method = "decorator_with" if has_arguments else "decorator"
    file.replace(node, f"{placeholder(file, use.name, node)}.{method}")
    return True
