"""Moves a file's `tf` from `compat.v1` to plain `tensorflow`, and marks the file."""

import ast
import re

from tpumigrate.analysis.module import NATIVE_MARK
from tpumigrate.analysis.scopes import Binding
from tpumigrate.codemods.native.native_file import NativeFile
from tpumigrate.codemods.native.rules import IMPORT
from tpumigrate.codemods.native.traits import top_imports
from tpumigrate.codemods.native.uses import Use
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.import_places import tensorflow_imports
from tpumigrate.editing.splice import Causes
from tpumigrate.names.spelling import V1

_MESSAGE = "This file now takes TensorFlow 2's names, and writes `compat.v1` where it needs that."


def import_plain_tensorflow(native: NativeFile) -> Causes:
    """Comes first, since it decides how the other rules spell. Returns its finding."""
    file, tops = native.editor, top_imports(native.module)
    file.fix(IMPORT, tops[0].node if tops else native.module.root, _MESSAGE)
    for binding in tops:
        if binding.imported == V1:
            file.imports.rebind(binding, "tensorflow:")
    return file.splice.causes


def spell_out_compat_v1(native: NativeFile) -> None:
    """For the uses that no other rule took."""
    for use in native.uses:
        if use.top and use.root not in native.done and _relies_on_import(use):
            native.editor.splice.replace(use.top, f"{ast.unparse(use.top)}.compat.v1")


def _relies_on_import(use: Use) -> bool:
    assert use.top
    says_it_again = f"{ast.unparse(use.node)}.".startswith(f"{ast.unparse(use.top)}.compat.v1.")
    return not says_it_again and not use.reference.base.endswith(("tensorflow", ".v2"))


def drop_unused_imports(native: NativeFile) -> None:
    """An import of TensorFlow goes if absl has taken all of its uses."""
    module = native.module
    if module.path in native.plan.shares_tf or "tf." in "".join(native.editor.magics):
        return
    for binding in top_imports(module):
        uses = module.uses(binding)
        is_unused = uses and all(use in native.removed for use in uses)
        if is_unused and binding.name not in native.spelled and _is_alone(native, binding):
            native.editor.splice.causes = native.removed[uses[0]]
            native.editor.imports.drop(binding)


def _is_alone(native: NativeFile, binding: Binding) -> bool:
    """An import under `try` may be there to find out whether TensorFlow is installed."""
    is_plain = native.module.statement_of(binding.node) in native.module.root.body
    return is_plain and len(native.module.all_bindings(binding.name)) == 1


def mark_as_native(native: NativeFile) -> None:
    file, module = native.editor, native.module
    own = tensorflow_imports(module)
    kept = [
        statement
        for statement in own
        if not all(file.imports.is_dropped(module.binding_of(a)) for a in statement.names)
    ]
    tops = [module.statement_of(binding.node) for binding in top_imports(module)]
    if module.is_native or (own and not kept and not native.spelled):
        return
    candidates = [*(s for s in kept if s in tops), *kept, *own, *module.imports()]
    if kept and _append_comment(file, candidates[0]):
        return
    first = next((s for s in candidates if not _is_future(s)), candidates[0])
    file.statements.insert_before(first, NATIVE_MARK)


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _append_comment(file: Editor, statement: ast.stmt) -> bool:
    """False if more code follows on the line."""
    end = file.splice.span(statement)[1]
    rest = re.compile(rb"[ \t]*(#[^\r\n]*)?(?=[\r\n]|\Z)").match(file.splice.data, end)
    if rest:
        file.splice.put(rest.end(), rest.end(), f"  {NATIVE_MARK}", order=-1)
    return bool(rest)
