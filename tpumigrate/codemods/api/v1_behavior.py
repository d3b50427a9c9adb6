"""Switches TensorFlow 2's behaviour off, in TensorFlow 1 programs only."""

import ast

from tpumigrate.codemods.rule import Rule, Stage
from tpumigrate.editing.behavior_switch import gains_tensorflow_1, switch_off
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "v1-behavior",
    "api",
    "Call `tf.disable_v2_behavior()` in TensorFlow 1 modules.",
    "TensorFlow 2 starts in eager mode, with integer shapes and other control flow. The call goes "
    "into library modules too, since tests import them without the entry point. It holds for the "
    "whole process, so it is left out of any module that a TensorFlow 2 program loads, or that is "
    "loaded after `enable_eager_execution()`.",
    before="import tensorflow as tf\n\nx = tf.placeholder(tf.float32)\n",
    after="import tensorflow as tf\n\ntf.compat.v1.disable_v2_behavior()\n\n"
    "x = tf.placeholder(tf.float32)\n",
    errors=(
        "tf.placeholder() is not compatible with eager execution",
        "'int' object has no attribute 'value'",
    ),
    targets=("estimator",),
    stage=Stage.LEFTOVERS,
    only_respells=True,
)


@RULE.on(ast.Module)
def disable_v2_behavior(file: Editor, _root: ast.Module) -> None:
    is_tf1 = file.version == "tf1" or gains_tensorflow_1(file)
    if is_tf1 and "tf.disable_v2_behavior" not in file.module.calls:
        switch_off(file, RULE)
