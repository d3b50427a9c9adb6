"""Replaces the names that moved: contrib, private modules and, for Keras, Estimator."""

import ast

from tpumigrate.codemods.api.moved_names.bindings import replace_bindings
from tpumigrate.codemods.api.moved_names.destinations import replacement_of
from tpumigrate.codemods.api.moved_names.left_to_do import report_marked_uses
from tpumigrate.codemods.api.moved_names.rules import RULES
from tpumigrate.codemods.api.moved_names.uses import replace_use
from tpumigrate.codemods.api.own_names import is_added_by_program
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import replacement_for


def replace_names(file: Editor, _root: ast.Module) -> None:
    report_marked_uses(file)
    moved = {name for name in file.module.referenced_names if replacement_for(name, file.target)}
    moved = {name for name in moved if not _is_own(file, name)}
    uses = [use for use in file.module.references if use.name in moved] if moved else []
    unchanged = replace_bindings(file, uses)
    for use in uses:
        if use not in unchanged and use.nodes[0] not in file.claimed:
            replace_use(file, use)


def _is_own(file: Editor, name: str) -> bool:
    """After `tf.layers.layer_norm = ...`, that name is the program's, and is not misplaced."""
    return bool(replacement_of(file, name).meant) and is_added_by_program(file, name)


for _rule in RULES:
    _rule.on(ast.Module)(replace_names)
