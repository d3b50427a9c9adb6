"""Selects tf-keras, the continuation of Keras 2, before TensorFlow is imported."""

import ast
from itertools import takewhile

from tpumigrate.analysis.keras_era import runs_as_tf1
from tpumigrate.analysis.keras_programs import KERAS_PROGRAMS
from tpumigrate.analysis.project import reachable
from tpumigrate.analysis.scopes import Binding, imported_name
from tpumigrate.analysis.tree import position
from tpumigrate.codemods.rule import Rule, Stage
from tpumigrate.editing.editor import Editor
from tpumigrate.names import tables
from tpumigrate.names.spelling import is_tensorflow, is_within

_VARIABLE = "TF_USE_LEGACY_KERAS"
_SELECT = f'environ.setdefault("{_VARIABLE}", "1")  # before TensorFlow is imported'
_BEFORE_OTHER_IMPORTS = -9
_PUBLIC_MODULES = """
    activations applications backend callbacks constraints datasets initializers layers losses
    metrics models optimizers preprocessing regularizers utils Input Model Sequential
"""

RULE = Rule(
    "tf-keras",
    "api",
    "Select tf-keras before TensorFlow is imported.",
    "Since 2.16, `tf.keras` is Keras 3, which has no `tf.layers` or `rnn_cell` and cannot build "
    f"into a TensorFlow 1 graph. `{_VARIABLE}` selects tf-keras instead. It is set in each module "
    "that needs it and in the scripts that load such a module. TensorFlow 1 code that imports "
    "`keras` itself imports `tf_keras`.",
    before="import tensorflow.compat.v1 as tf\n\nlayer = tf.layers.Dense(2)\n",
    after=f"import os\nos.{_SELECT}\nimport tensorflow.compat.v1 as tf\n\n"
    "layer = tf.layers.Dense(2)\n",
    errors=("is not available with Keras 3",),
    targets=("keras",),
    stage=Stage.LEFTOVERS,
    only_respells=True,
)


@RULE.on(ast.Module)
def select_tf_keras(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if module.path not in file.answer(KERAS_PROGRAMS).selecting_tf_keras or _is_set(file):
        return
    first = next((each for each in module.imports() if _loads_tensorflow(file, each)), None)
    if first is None:
        return
    outermost = [first, *module.ancestors(first)][-2]
    assert isinstance(outermost, ast.stmt)
    if file.fix(RULE, first, "tf-keras is selected in place of Keras 3."):
        file.statements.insert_before(outermost, _selection(file, outermost), _BEFORE_OTHER_IMPORTS)


def _is_set(file: Editor) -> bool:
    constants = file.module.nodes(ast.Constant) if _VARIABLE in file.module.text else ()
    return any(constant.value == _VARIABLE for constant in constants)


def _loads_tensorflow(file: Editor, statement: ast.Import | ast.ImportFrom) -> bool:
    project = file.project
    for alias in statement.names:
        name = imported_name(statement, alias)
        if is_tensorflow(name) or name.startswith(("tensorflow_", "tf_", "keras", "tpu_support")):
            return True
        loaded = reachable(project.imports, project.loaded_by(file.module.path, name))
        if not project.tensorflow_files.isdisjoint(loaded):
            return True
    return False


def _selection(file: Editor, before: ast.stmt) -> str:
    module = file.module
    bindings = [binding for binding in module.all_bindings("os") if binding.scope is module.root]
    if any(binding.imported != "os" for binding in bindings):
        return f"import os as _os\n_os.{_SELECT}"
    statements = [module.statement_of(binding.node) for binding in bindings]
    imported = any(s in module.root.body and position(s) < position(before) for s in statements)
    if imported:
        return f"os.{_SELECT}"
    first = min(bindings, key=lambda binding: position(binding.node), default=None)
    if first and _can_move_up(file, first, before):
        file.imports.drop(first)
    return f"import os\nos.{_SELECT}"


def _can_move_up(file: Editor, os: Binding, before: ast.stmt) -> bool:
    """Not away from a comment or other code on its line, nor from another cell of a notebook."""
    module, statement = file.module, file.module.statement_of(os.node)
    below = module.root.body[module.root.body.index(before) :]
    if module.path.suffix == ".ipynb":
        below = list(takewhile(lambda each: isinstance(each, ast.Import | ast.ImportFrom), below))
    line = file.splice.lines[statement.lineno - 1]
    is_alone = b"#" not in line and b";" not in line
    return is_alone and statement in below and getattr(os.node, "name", None) == "os"


@RULE.on(ast.Import, ast.ImportFrom)
def import_tf_keras(file: Editor, statement: ast.Import | ast.ImportFrom) -> None:
    for alias in statement.names:
        name = imported_name(statement, alias)
        if not is_within(name, "keras") or file.project.locate(file.module.path, name):
            continue
        if not runs_as_tf1(file.project, file.versions, file.module.path):
            return
        if alias in file.claimed:  # its path changes first
            continue
        if not _is_public(name):
            message = f"`{name}` is not public in tf-keras. Import its successor from `tf_keras`."
            file.manual(RULE, alias, message, todo=True)
        elif file.fix(RULE, alias, "`keras` is Keras 3 now; Keras 2 goes on as `tf_keras`."):
            binding = file.module.binding_of(alias)
            parent, _, member = f"tf_{binding.imported}".rpartition(".")
            file.imports.rebind(binding, f"{parent}:{member}" if parent else f"{member}:")


def _is_public(name: str) -> bool:
    old = tables.load("keras_paths")
    if name in old["names"] or any(is_within(name, module) for module in old["modules"]):
        return False
    return name == "keras" or name.split(".")[1] in _PUBLIC_MODULES.split()
