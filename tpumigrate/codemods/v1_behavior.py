"""Switches TensorFlow 2's behaviour off, in TensorFlow 1 programs only."""

import ast

from tpumigrate.analysis.scopes import imported_name
from tpumigrate.codemods.rule import Rule, Stage
from tpumigrate.names.spelling import is_tensorflow, without_compat
from tpumigrate.rewriting.editor import Editor

RULE = Rule(
    "v1-behavior",
    "api",
    "Call `tf.disable_v2_behavior()` in TensorFlow 1 modules.",
    "TensorFlow 2 starts in eager mode, with integer shapes and other control flow. The call goes "
    "into library modules too, since tests import them without the entry point. It holds for the "
    "whole process, so it is left out of any module that a TensorFlow 2 program loads, or that is "
    "loaded after `enable_eager_execution()`.",
    before="import tensorflow.compat.v1 as tf\n\nx = tf.contrib.rnn.GRUCell(4)\n",
    after="import tensorflow.compat.v1 as tf\n\ntf.disable_v2_behavior()\n\n"
    "x = tf.contrib.rnn.GRUCell(4)\n",
    errors=(
        "tf.placeholder() is not compatible with eager execution",
        "'int' object has no attribute 'value'",
    ),
    targets=("estimator",),
    stage=Stage.LEFTOVERS,
)


@RULE.on(ast.Module)
def disable_v2_behavior(file: Editor, _root: ast.Module) -> None:
    path = file.module.path
    if file.version != "tf1" or "tf.disable_v2_behavior" in file.module.calls:
        return
    for statement in first_tensorflow_imports(file):
        if path in file.versions.runs_with_tf2:
            report = file.manual if file.project.facts[path].is_script else file.note
            message = "A TensorFlow 2 program loads this module, so v2 behaviour stays on in it."
            report(RULE, statement, f"{message} Call `tf.disable_v2_behavior()` where it is run.")
        elif path in file.versions.loaded_after_eager:
            message = (
                "This may be loaded after `enable_eager_execution()`, which the call would undo."
            )
            file.note(RULE, statement, f"No `tf.disable_v2_behavior()` here. {message}")
        elif file.fix(RULE, statement, "TensorFlow 1 behaviour is switched on."):
            _insert_call(file, statement)


def first_tensorflow_imports(file: Editor) -> list[ast.stmt]:
    """The module's first import of TensorFlow, or else the first in each function."""
    module = file.module
    first: dict[ast.AST | None, ast.stmt] = {}
    for statement in sorted(module.imports(), key=_binds_only_a_part):
        if any(is_tensorflow(imported_name(statement, alias)) for alias in statement.names):
            first.setdefault(module.function_of(statement), statement)
    return [first[None]] if None in first else list(first.values())


def _binds_only_a_part(statement: ast.Import | ast.ImportFrom) -> bool:
    names = (without_compat(imported_name(statement, alias)) for alias in statement.names)
    return "tensorflow" not in names


def _insert_call(file: Editor, statement: ast.stmt) -> None:
    module = file.module
    # After `try: import A except: import B` as a whole, but inside a lone optional import.
    others = [other for other in module.imports() if other is not statement]
    for outer in list(module.ancestors(statement)):
        if not isinstance(outer, ast.If | ast.Try):
            break
        inside = (other for other in others if module.contains(outer, other))
        if any(not _binds_only_a_part(o) and o not in module.block_of(statement) for o in inside):
            statement = outer
    last = file.imports.end_of_imports(statement)
    call = file.spell("tf:disable_v2_behavior", file.imports.just_after(last))
    file.statements.insert_after(last, f"\n{call}()" if last in module.root.body else f"{call}()")
