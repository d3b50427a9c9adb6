"""Replaces one use of a moved name, or reports that it is a dead end."""

import ast

from tpumigrate.analysis.module import Reference
from tpumigrate.analysis.probes import is_probed, never_runs
from tpumigrate.codemods.moved_names.arguments import check_arguments
from tpumigrate.codemods.moved_names.rules import rule_for
from tpumigrate.names.spelling import behind_facade, facade_for, is_within, short
from tpumigrate.names.verdicts import Verdict, dotted, extend, verdict_for
from tpumigrate.rewriting.editor import Editor
from tpumigrate.support.facades import has_facade

UNAVAILABLE = "tpu_support.dead_ends:unavailable"
_NAME_THE_PARTS = "Name the parts of it that you use, such as `tf.contrib.slim`, and migrate again."


def verdict_of(file: Editor, name: str) -> Verdict:
    verdict = verdict_for(name, file.target)
    assert verdict
    return verdict


def destination(file: Editor, name: str, attributes: int = 0) -> str | None:
    """What replaces a name, less its last `attributes`. A module must keep all of its names."""
    verdict = verdict_of(file, name)
    if verdict.is_module and not verdict.whole:
        usable = has_facade(verdict.name, file.target)
        return f"tpu_support.{facade_for(verdict.name)}:" if usable else None
    parts = name.split(".")
    following = parts[len(parts) - verdict.attributes : len(parts) - attributes]
    return verdict.to and extend(verdict.to, following)


def report_move(file: Editor, name: str, to: str, node: ast.AST) -> bool:
    if behind_facade(to.removeprefix("tpu_support.")):
        message = (
            f"`{short(name)}` is used as a whole here. Its stand-in has only the names that have a "
            "replacement, and patching it does not reach code that names those directly."
        )
        file.note(rule_for(name, file.target), node, message)
    return file.fix(rule_for(name, file.target), node, f"`{short(name)}` is now `{dotted(to)}`.")


def report_dead_end(file: Editor, name: str, node: ast.AST) -> bool:
    verdict = verdict_of(file, name)
    advice = _NAME_THE_PARTS if verdict.name == "tensorflow.contrib" else verdict.advice
    message = f"`{short(verdict.name)}` has no replacement. {advice}"
    return file.manual(rule_for(name, file.target), node, message, todo=True)


def stays_as_probe(file: Editor, name: str, node: ast.AST) -> bool:
    """Making a probed name resolve would flip the program's own version detection."""
    # The copy of Keras inside `tensorflow.python` still imports, but does not mix with `tf.keras`.
    if is_probed(file.module, node) and not is_within(name, "tensorflow.python.keras"):
        reason = "is only tried, and has a fallback"
    elif not destination(file, name) and never_runs(file.module, node, file.target):
        reason = "is in a branch that the target never takes"
    else:
        return False
    file.note(rule_for(name, file.target), node, f"`{short(name)}` {reason}, so it stays as it is.")
    return True


def provide_for(file: Editor, name: str, node: ast.AST) -> None:
    """Import what a replacement needs in order to work, and pass on its caveat."""
    verdict = verdict_of(file, name)
    for module in verdict.needs:
        file.imports.require(f"tpu_support.{module}", node)
    if verdict.note:
        file.note(rule_for(name, file.target), node, f"`{short(verdict.name)}`: {verdict.note}")


def stand_in(file: Editor, name: str, at: ast.AST) -> str:
    in_string = any(isinstance(up, ast.JoinedStr) for up in file.module.ancestors(at))
    quote = "'" if in_string else '"'
    return f"{file.spell(UNAVAILABLE, at)}({quote}{short(name)}{quote})"


def check_served_use(file: Editor, use: Reference) -> None:
    """A use that stays as written, because the name that it starts from is replaced."""
    node, held = use.nodes[-1], verdict_of(file, use.held)
    if not held.is_module or verdict_of(file, use.name).name == held.name:
        if not (held.to or held.is_module):
            _defer_decorator(file, use)
        elif held.to:
            check_arguments(file, use, held)
    elif stays_as_probe(file, use.name, node):
        return
    elif destination(file, use.name):
        provide_for(file, use.name, node)
        check_arguments(file, use, verdict_of(file, use.name))
    elif report_dead_end(file, use.name, node):
        _defer_decorator(file, use)


def replace_use(file: Editor, use: Reference) -> None:
    verdict = verdict_of(file, use.name)
    node = use.node_without(verdict.attributes)
    kept = len(use.nodes) - 1 - use.nodes.index(node)
    name = use.name.rsplit(".", kept)[0]
    orphaned = any(file.imports.is_dropped(binding) for binding in use.bindings)
    if use.reexported and verdict_for(use.held, file.target) and use.held != "tensorflow.contrib":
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
            check_arguments(file, use, verdict)
    elif report_dead_end(file, name, node) and not _defer_decorator(file, use):
        # Left as written, it would be undefined, or look like a name of the new module.
        if orphaned or _stops_import(file, use) or verdict_for(use.held, file.target):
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
