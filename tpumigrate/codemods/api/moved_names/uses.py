"""Replaces one use of a moved name, or reports that it is a dead end."""

import ast

from tpumigrate.analysis.feature_checks import is_feature_checked, never_runs
from tpumigrate.analysis.module import Reference
from tpumigrate.codemods.api.moved_names.arguments import check_arguments
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import Replacement, dotted, extend, replacement_for
from tpumigrate.names.shims import has_shim
from tpumigrate.names.spelling import behind_shim, is_within, shim_for, short

UNAVAILABLE = "tpu_support.dead_ends:unavailable"
_NAME_THE_PARTS = "Name the parts of it that you use, such as `tf.contrib.slim`, and migrate again."


def replacement_of(file: Editor, name: str) -> Replacement:
    replacement = replacement_for(name, file.target)
    assert replacement
    return replacement


def destination(file: Editor, name: str, attributes: int = 0) -> str | None:
    """What replaces a name, less its last `attributes`. A module must keep all of its names."""
    replacement = replacement_of(file, name)
    if replacement.is_module and not replacement.whole:
        usable = has_shim(replacement.name, file.target)
        return f"tpu_support.{shim_for(replacement.name)}:" if usable else None
    parts = name.split(".")
    following = parts[len(parts) - replacement.attributes : len(parts) - attributes]
    return replacement.to and extend(replacement.to, following)


def report_move(file: Editor, name: str, to: str, node: ast.AST) -> bool:
    if behind_shim(to.removeprefix("tpu_support.")):
        message = (
            f"`{short(name)}` is used as a whole here. Its stand-in has only the names that have a "
            "replacement, and patching it does not reach code that names those directly."
        )
        file.note(rule_for(name, file.target), node, message)
    return file.fix(rule_for(name, file.target), node, f"`{short(name)}` is now `{dotted(to)}`.")


def report_dead_end(file: Editor, name: str, node: ast.AST) -> bool:
    replacement = replacement_of(file, name)
    advice = _NAME_THE_PARTS if replacement.name == "tensorflow.contrib" else replacement.advice
    message = f"`{short(replacement.name)}` has no replacement. {advice}"
    return file.manual(rule_for(name, file.target), node, message, todo=True)


def stays_as_probe(file: Editor, name: str, node: ast.AST) -> bool:
    """Making a probed name resolve would flip the program's own version detection."""
    # The copy of Keras inside `tensorflow.python` still imports, but does not mix with `tf.keras`.
    if is_feature_checked(file.module, node) and not is_within(name, "tensorflow.python.keras"):
        reason = "is only tried, and has a fallback"
    elif not destination(file, name) and never_runs(file.module, node, file.target):
        reason = "is in a branch that the target never takes"
    else:
        return False
    file.note(rule_for(name, file.target), node, f"`{short(name)}` {reason}, so it stays as it is.")
    return True


def provide_for(file: Editor, name: str, node: ast.AST) -> None:
    """Import what a replacement needs in order to work, and pass on its caveat."""
    replacement = replacement_of(file, name)
    for module in replacement.needs:
        file.imports.require(f"tpu_support.{module}", node)
    if replacement.note:
        file.note(
            rule_for(name, file.target), node, f"`{short(replacement.name)}`: {replacement.note}"
        )


def stand_in(file: Editor, name: str, at: ast.AST) -> str:
    in_string = any(isinstance(up, ast.JoinedStr) for up in file.module.ancestors(at))
    quote = "'" if in_string else '"'
    return f"{file.spell(UNAVAILABLE, at)}({quote}{short(name)}{quote})"


def check_served_use(file: Editor, use: Reference) -> None:
    """A use that stays as written, because the name that it starts from is replaced."""
    node, held = use.nodes[-1], replacement_of(file, use.held)
    if not held.is_module or replacement_of(file, use.name).name == held.name:
        if not (held.to or held.is_module):
            _defer_decorator(file, use)
        elif held.to:
            check_arguments(file, use, held)
    elif stays_as_probe(file, use.name, node):
        return
    elif destination(file, use.name):
        provide_for(file, use.name, node)
        check_arguments(file, use, replacement_of(file, use.name))
    elif report_dead_end(file, use.name, node):
        _defer_decorator(file, use)


def replace_use(file: Editor, use: Reference) -> None:
    replacement = replacement_of(file, use.name)
    node = use.node_without(replacement.attributes)
    kept = len(use.nodes) - 1 - use.nodes.index(node)
    name = use.name.rsplit(".", kept)[0]
    orphaned = any(file.imports.is_dropped(binding) for binding in use.bindings)
    if (
        use.reexported
        and replacement_for(use.held, file.target)
        and use.held != "tensorflow.contrib"
    ):
        check_served_use(file, use)
    elif not use.certain:
        message = f"This may be `{short(name)}`, but its first name is also given other values."
        file.manual(rule_for(name, file.target), node, f"{message} Rename one, and migrate again.")
    elif not orphaned and stays_as_probe(file, name, node):
        return
    elif to := destination(file, use.name, kept):
        if report_move(file, name, to, node):
            file.replace(node, file.spell(to, node))
            file.imports.release(use.nodes[0])
            provide_for(file, name, node)
            check_arguments(file, use, replacement)
    elif report_dead_end(file, name, node) and not _defer_decorator(file, use):
        # Left as written, it would be undefined, or look like a name of the new module.
        if orphaned or _stops_import(file, use) or replacement_for(use.held, file.target):
            file.replace(node, stand_in(file, name, node))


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
    file.replace(node, f"{stand_in(file, use.name, node)}.{method}")
    return True
