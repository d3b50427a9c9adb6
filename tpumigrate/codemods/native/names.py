"""Spells a name as TensorFlow 2 does, where both stand for one object."""

import ast
from collections import defaultdict

from tpumigrate.analysis.scopes import Binding
from tpumigrate.codemods.native import reasons
from tpumigrate.codemods.native.native_file import NativeFile
from tpumigrate.codemods.native.rules import NAME
from tpumigrate.codemods.native.traits import top_imports
from tpumigrate.codemods.native.uses import Use, path_of
from tpumigrate.editing.removal import remove_line
from tpumigrate.names import native as table
from tpumigrate.names.spelling import compat_version


def rename(native: NativeFile) -> None:
    for use in native.open_uses():
        if new := table.same_object(use.member, native.editor.target):
            _respell(native, use, use.member, new)


def _respell(native: NativeFile, use: Use, old: str, new: str) -> None:
    node = use.part(old)
    if native.leaves_compat_v1 and use.top and ast.unparse(node) == f"{ast.unparse(use.top)}.{new}":
        if native.is_patched(old):
            native.keep(use, reasons.PATCHED)
        else:
            native.done.add(use.root)
    elif native.fix(NAME, use, f"`tf.compat.v1.{old}` is `tf.{new}`.", new):
        native.respell(use, node, f"{native.tf(use)}.{new}")


def move_aliases(native: NativeFile) -> None:
    """`nn = tf.nn` and `from tensorflow.compat.v1 import nn` move if all their uses can."""
    module, file = native.module, native.editor
    through: dict[Binding, list[Use]] = defaultdict(list)
    for use in native.uses:
        for binding in use.reference.bindings:
            through[binding].append(use)
    written = {use.node: use for use in native.open_uses()}
    for binding, uses in through.items():
        name = module.target_of(binding) or ""
        if compat_version(name) != "v1" or not (path := path_of(name)):
            continue
        if not (new := _successor(native, binding, path, uses)):
            continue
        if binding.value in written and table.is_module(path):
            _respell(native, written[binding.value], path, new)
            is_moved = written[binding.value].root in native.done
        else:
            is_moved = (binding.imported or "").startswith("tensorflow.") and file.fix(
                NAME, binding.node, f"`tf.compat.v1.{path}` is `tf.{new}`."
            )
            if is_moved:
                # A deeper name is assigned: some of the v2 API's modules cannot be imported from.
                file.imports.rebind(binding, f"tensorflow:{new}")
                native.spelled.update(top.name for top in top_imports(module) if "." in new)
        if is_moved:
            native.done.update(use.root for use in uses)


def _successor(native: NativeFile, binding: Binding, path: str, uses: list[Use]) -> str | None:
    file = native.editor
    if native.is_patched(path, *(use.path for use in uses)):
        return None
    if not table.is_module(path):
        return table.same_object(path, file.target)
    is_shared = binding.name in file.project.reexports_in_use.get(file.module.path, ())
    stay = (use.alias and table.same_object(use.member, file.target) == use.member for use in uses)
    return path if all(stay) and not is_shared else None


def drop_unused_aliases(native: NativeFile) -> None:
    """An alias of a module goes once each of its uses has been spelled out."""
    module, file = native.module, native.editor
    shared = file.project.reexports_in_use.get(module.path, ())
    aliases = {use.alias: None for use in reversed(native.uses) if use.alias and not use.top}
    for binding in aliases:
        statement, uses = module.statement_of(binding.node), module.uses(binding)
        is_simple = len(getattr(statement, "targets", ())) < 2
        is_simple &= not isinstance(binding.scope, ast.ClassDef)
        is_simple &= isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom)
        if is_simple and binding.name not in shared and all(use in native.removed for use in uses):
            file.splice.causes = native.removed[uses[0]]
            drop_alias(native, binding)


def drop_alias(native: NativeFile, binding: Binding) -> None:
    statement = native.module.statement_of(binding.node)
    if native.editor.imports.is_dropped(binding) or binding.node in native.done:
        return
    if isinstance(binding.node, ast.alias):
        native.editor.imports.drop(binding)
    else:
        native.remove(statement)
        remove_line(native.editor, statement)
