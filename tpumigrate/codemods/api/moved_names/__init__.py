"""Replaces the names that moved: contrib, private modules and, for Keras, Estimator."""

import ast

from tpumigrate.codemods.api.moved_names.bindings import replace_bindings
from tpumigrate.codemods.api.moved_names.rules import RULES
from tpumigrate.codemods.api.moved_names.uses import replace_use
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import replacement_for


def replace_names(file: Editor, _root: ast.Module) -> None:
    moved = {name for name in file.module.referenced_names if replacement_for(name, file.target)}
    uses = [use for use in file.module.references if use.name in moved]
    unchanged = replace_bindings(file, uses)
    for use in uses:
        if use not in unchanged and use.nodes[0] not in file.claimed:
            replace_use(file, use)


for _rule in RULES:
    _rule.on(ast.Module)(replace_names)
