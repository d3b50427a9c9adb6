"""Notes a `dynamic_rnn` that trains in a TPU loop of several steps."""

import ast

from tpumigrate.analysis.placement.queries import device_calls, runs_in
from tpumigrate.analysis.placement.result import Place
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "tpu-rnn-loop",
    "tpu",
    "Note `dynamic_rnn` where `iterations_per_loop` may be above 1.",
    "On TensorFlow 1.9, a GRU built with `dynamic_rnn` was reported to reach a loss of 0.24 with "
    "`iterations_per_loop=1`, as on a CPU, and 29.3 with 100. There was no error. No cause has "
    "been published, and XLA on a CPU does not reproduce it, so there is no fix. To check, train "
    "the same steps from one checkpoint with both settings on the TPU and compare the losses. "
    "The default is 2.",
    before="""\
import tensorflow.compat.v1 as tf


def model_fn(features, mode):
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(20), features, dtype=tf.float32)
    return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=tf.reduce_mean(outputs))
""",
)


@RULE.on(ast.Module)
def note_dynamic_rnn(file: Editor, _root: ast.Module) -> None:
    for call in device_calls(file, lambda name: name.endswith("dynamic_rnn")):
        if runs_in(file, call, Place.LONG_LOOP):
            file.note(
                RULE,
                call,
                "On TensorFlow 1.9, `dynamic_rnn` was reported to give a wrong loss on a TPU with "
                "`iterations_per_loop` above 1. No cause is known, so nothing was changed. Train a "
                "few steps with 1 and with your setting, and compare the losses.",
            )
