"""Writes the driver's calls in TensorFlow 2's terms."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from tpumigrate.analysis.keras_programs import spellings
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing import cst
from tpumigrate.editing.calls import append_keyword, rename_keyword
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "keras-driver",
    "api",
    "Turn `use_tpu` into a strategy, and `iterations_per_loop` into `steps_per_execution`.",
    "The trainer compiles and fits a Keras model under the strategy. `model_fn` is not rewritten: "
    "it remains `compat.v1` graph code, not Keras layers, so its numbers and checkpoints stay the "
    "same. Where the arguments cannot be seen, as with `**kwargs` or a subclass, the old keywords "
    "keep working.",
    before="import tensorflow.compat.v1 as tf\n\nloop = tf.estimator.tpu.TPUConfig("
    "iterations_per_loop=100)\n",
    after="import tensorflow.compat.v1 as tf\n\nloop = tf.estimator.tpu.TPUConfig("
    "steps_per_execution=100)\n",
    targets=("keras",),
)

_USE_TPU_POSITION = 4
_STAYS = (
    "`model_fn` remains `compat.v1` graph code, not Keras layers; the trainer runs it in `fit`."
)


def _originals(*successors: str) -> list[str]:
    return [name for name in spellings(*successors) if not name.startswith("tpu_support.")]


@RULE.on_call(*_originals("TPUConfig"))
def name_steps_per_execution(file: Editor, call: ast.Call) -> None:
    transform: Callable[[cst.Call], cst.Call]
    if argument(call, None, "iterations_per_loop"):
        transform = partial(rename_keyword, old="iterations_per_loop", new="steps_per_execution")
    elif len(call.args) == 1 and not isinstance(call.args[0], ast.Starred):
        transform = _name_first_argument
    else:
        return
    if file.fix(RULE, call, "`iterations_per_loop` is now Keras's `steps_per_execution`."):
        file.rewrite(call, transform)


def _name_first_argument(call: cst.Call) -> cst.Call:
    named = cst.ensure_type(cst.parse_expression("f(steps_per_execution=0)"), cst.Call).args[0]
    first = call.args[0].with_changes(keyword=named.keyword, equal=named.equal)
    return call.with_changes(args=[first, *call.args[1:]])


@RULE.on_call(*_originals("Trainer", "TPUTrainer"))
def say_what_stays(file: Editor, call: ast.Call) -> None:
    file.note(RULE, call, _STAYS)


@RULE.on_call(*_originals("TPUTrainer"))
def show_the_strategy(file: Editor, call: ast.Call) -> None:
    use_tpu = argument(call, None, "use_tpu")
    hidden = unpacks_arguments(call) or len(call.args) > _USE_TPU_POSITION
    if (hidden and not use_tpu) or argument(call, None, "strategy"):
        return
    if not file.fix(RULE, call, "On a TPU, the steps now run under `tf.distribute.TPUStrategy`."):
        return
    on_tpu = file.spell("tpu_support.training:tpu_strategy", call)
    off_tpu = file.spell("tpu_support.training:default_strategy", call)
    if use_tpu is None:
        file.rewrite(call, partial(append_keyword, keyword="strategy", code=on_tpu))
        return
    if isinstance(use_tpu, ast.Constant):
        file.replace(use_tpu, on_tpu if use_tpu.value else off_tpu)
    else:
        file.rewrite(use_tpu, partial(_choose, on_tpu=on_tpu, off_tpu=off_tpu))
    file.rewrite(call, partial(rename_keyword, old="use_tpu", new="strategy"))


def _choose(test: cst.BaseExpression, on_tpu: str, off_tpu: str) -> cst.IfExp:
    if isinstance(test, cst.IfExp | cst.Lambda | cst.NamedExpr) and not test.lpar:
        test = test.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    return cst.IfExp(test, cst.parse_expression(on_tpu), cst.parse_expression(off_tpu))
