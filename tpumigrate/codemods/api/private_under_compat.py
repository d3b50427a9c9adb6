"""Repairs `from tensorflow.compat.v1.python import ...`: the private modules were never there."""

import ast

from tpumigrate.analysis.feature_checks import depends_on_version
from tpumigrate.codemods.api.moved_names.rules import MISPLACED_NAME
from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.replacements import is_known_module, replacement_for
from tpumigrate.names.spelling import compat_version, without_compat


@MISPLACED_NAME.on(ast.Module)
def drop_compat(file: Editor, _root: ast.Module) -> None:
    for alias, written in file.module.imported_names.items():
        if not (compat_version(written) and public_api.is_unknown(written)) or alias.name == "*":
            continue
        source = getattr(file.module.parents[alias], "module", None)
        module = without_compat(source or written)
        stayed = is_known_module(module, file.target) and not replacement_for(written, file.target)
        if not (stayed and (source or alias.asname)) or depends_on_version(file.module, alias):
            continue
        if file.fix(MISPLACED_NAME, alias, f"`{module}` is private, and is not under `compat`."):
            to = f"{module}:{alias.name if source else ''}"
            file.imports.rebind(file.module.binding_of(alias), to)
            file.claim(alias)
