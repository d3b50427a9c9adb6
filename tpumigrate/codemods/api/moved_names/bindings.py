"""Rewrites the imports and aliases that hold a moved name, as `binding_plan.py` decides."""

import ast
from collections.abc import Iterator

from tpumigrate.analysis.module import Reference
from tpumigrate.analysis.scopes import Binding
from tpumigrate.analysis.tree import position
from tpumigrate.codemods.api.moved_names.binding_plan import Action, MovedBinding, plan_for
from tpumigrate.codemods.api.moved_names.destinations import destination, placeholder
from tpumigrate.codemods.api.moved_names.messages import (
    note_if_guarded,
    report_move,
    report_no_replacement,
)
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.codemods.api.moved_names.uses import add_prerequisites, check_unchanged_use
from tpumigrate.editing.editor import Editor
from tpumigrate.names.public_api import as_import
from tpumigrate.names.replacements import replacement_for
from tpumigrate.names.spelling import short


def replace_bindings(file: Editor, references: list[Reference]) -> set[Reference]:
    """Returns the references that need no edit of their own afterwards."""
    return {use for moved in _moved_bindings(file, references) for use in _replace(moved)}


def _moved_bindings(file: Editor, references: list[Reference]) -> Iterator[MovedBinding]:
    module = file.module
    moved = {
        binding: name
        for identifier in module.tensorflow_roots
        for binding in module.all_bindings(identifier)
        if (name := _imported_module(binding) or module.target_of(binding))
        and replacement_for(name, file.target)
    }
    # Last first: `layers = slim.layers` must be settled before it counts as a use of `slim`.
    for binding in sorted(moved, key=lambda binding: position(binding.node), reverse=True):
        name = moved[binding]
        if binding.node in file.claimed:
            continue
        if binding.name == "*":
            uses = [use for use in references if not use.bindings and use.base.startswith(name)]
        else:
            uses = [use for use in references if binding in use.bindings]
        yield MovedBinding(file, binding, name, [u for u in uses if u.nodes[0] not in file.claimed])


def _imported_module(binding: Binding) -> str | None:
    """`a.b` for `import a.b` and `from a.b import *`, which bind something else."""
    if binding.imported and binding.name == "*":
        return binding.imported.removesuffix(".*")
    if isinstance(binding.node, ast.alias) and binding.imported == binding.name:
        return binding.node.name
    return None


def _replace(moved: MovedBinding) -> list[Reference]:
    """Returns the uses that stay as they are written."""
    file, rule = moved.file, rule_for(moved.name, moved.file.target)
    if not file.allows(rule, moved.node):
        # Each part of contrib has its own rule, which may be on.
        return moved.uses if moved.name != "tensorflow.contrib" else []
    if note_if_guarded(file, moved.name, moved.node):
        for use in moved.uses:
            if use.bindings == [moved.binding]:
                message = f"`{short(use.name)}` is reached only if its import succeeds."
                file.note(rule, use.nodes[-1], message)
        return moved.uses
    plan = plan_for(moved)
    if plan.action is Action.REBIND:
        _rebind(moved, plan.to)
    elif plan.action is Action.REMOVE:
        _remove(moved)
    elif plan.action is Action.DISABLE:
        file.fix(rule, moved.node, f"`{short(moved.name)}` is now a placeholder that raises.")
        _bind_placeholder(moved)
    for use in plan.unchanged_uses:
        if replacement_for(use.base, file.target):
            check_unchanged_use(file, use)
    return plan.unchanged_uses


def _rebind(moved: MovedBinding, to: str | None) -> None:
    file, binding = moved.file, moved.binding
    if to is None:
        report_no_replacement(file, moved.name, moved.node)
        _bind_placeholder(moved)
        return
    report_move(file, moved.name, to, moved.node)
    file.imports.rebind(binding, as_import(to, file.target) if binding.imported else to)
    add_prerequisites(file, moved.name, moved.node)
    file.claim(moved.node)


def _bind_placeholder(moved: MovedBinding) -> None:
    moved.file.imports.assign(moved.binding, placeholder(moved.file, moved.name, moved.node))
    moved.file.claim(moved.node)


def _remove(moved: MovedBinding) -> None:
    file = moved.file
    if not all(file.allows(rule_for(use.name, file.target), use.nodes[-1]) for use in moved.uses):
        return  # a use that is to be left alone still needs it
    message = f"`{short(moved.name)}` no longer needs a name here."
    file.fix(rule_for(moved.name, file.target), moved.node, message)
    file.imports.drop(moved.binding)
    file.claim(moved.node)
    if moved.is_dotted_import and _was_the_last_import_of_tensorflow(moved):
        file.imports.rebind(moved.binding, "tensorflow:")


def _was_the_last_import_of_tensorflow(moved: MovedBinding) -> bool:
    """Whether other code still needs the name `tensorflow`, which nothing else binds."""
    file, binding = moved.file, moved.binding
    replaced = {use.nodes[0] for use in moved.uses if destination(file, use.name)}
    is_needed = bool(set(file.module.uses(binding)) - replaced - file.claimed)
    return is_needed and all(map(file.imports.is_dropped, file.module.all_bindings(binding.name)))
