"""Replaces TensorFlow 1's TPUStrategy, which needed graph mode, with TensorFlow 2's."""

import ast

from tpumigrate.analysis.keras_programs import KERAS_PROGRAMS, TPU_STRATEGY
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "tpu-strategy",
    "api",
    "Make TensorFlow 2's `TPUStrategy` in place of the one in contrib.",
    "TensorFlow 2 must connect to a TPU and initialize it before it makes the strategy; "
    "`tpu_support.tpu_strategies` does all three. A module that runs its own `Session` keeps the "
    "graph-mode strategy of `compat.v1`.",
    before="import tensorflow.compat.v1 as tf\n\n"
    "strategy = tf.contrib.distribute.TPUStrategy(tpu)\n",
    after="import tensorflow.compat.v1 as tf\nfrom tpu_support import tpu_strategies\n\n"
    "strategy = tpu_strategies.TPUStrategy(tpu)\n",
    targets=("keras",),
)


@RULE.on_call(TPU_STRATEGY, "tf.tpu.experimental.initialize_tpu_system")
def connect_first(file: Editor, call: ast.Call) -> None:
    uses = file.answer(KERAS_PROGRAMS).uses.get(file.module.path)
    if file.version != "tf1" or not uses or uses.opens_session or not uses.trains:
        return
    name = str(file.module.api_name(call.func)).rpartition(".")[2]
    if file.fix(RULE, call, f"`{name}` now connects to the TPU first, in TensorFlow 2's way."):
        file.replace(call.func, file.spell(f"tpu_support.tpu_strategies:{name}", call))
        if argument(call, 1, "steps_per_run"):
            message = (
                "For a Keras model, pass `steps_per_run` to `compile` as `steps_per_execution`."
            )
            file.note(RULE, call, f"{message} It changes the speed, not the results.")
