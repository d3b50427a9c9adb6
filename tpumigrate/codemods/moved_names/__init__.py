"""Replaces every name that has a verdict: contrib, private modules and, for Keras, Estimator."""

import ast

from tpumigrate.codemods.moved_names.bindings import replace_bindings
from tpumigrate.codemods.moved_names.rules import RULES
from tpumigrate.codemods.moved_names.uses import replace_use
from tpumigrate.names.verdicts import verdict_for
from tpumigrate.rewriting.editor import Editor


def replace_names(file: Editor, _root: ast.Module) -> None:
    uses = [use for use in file.module.references if verdict_for(use.name, file.target)]
    served = replace_bindings(file, uses)
    for use in uses:
        if use not in served and use.nodes[0] not in file.claimed:
            replace_use(file, use)


for _rule in RULES:
    _rule.on(ast.Module)(replace_names)
