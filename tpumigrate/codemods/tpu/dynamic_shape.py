"""Notes ops on the device whose output's shape depends on the data."""

import ast

from tpumigrate.analysis.dynamic_shapes import MAY_DEPEND_ON_DATA, shape_depends_on_data
from tpumigrate.analysis.placement.queries import device_calls
from tpumigrate.analysis.syntax import called_name
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "tpu-dynamic-shape",
    "tpu",
    "Note one-argument `tf.where`, `boolean_mask` and `unique` on the device.",
    "The length of their result depends on the data. XLA in TensorFlow 2 compiles them by padding "
    "to the greatest length, so this is a note. But not every op accepts a padded input, and the "
    "result cannot go to the host through TPUEstimator's outfeed. Keep the full shape and multiply "
    "by a mask, or use the three-argument `tf.where`.",
    before="""\
import tensorflow as tf


@tf.function(jit_compile=True)
def positive(values):
    return tf.boolean_mask(values, values > 0)
""",
    errors=(
        "No registered 'Where' OpKernel for XLA",
        "No registered 'Unique' OpKernel for XLA",
        "No registered 'UniqueWithCounts' OpKernel for XLA",
    ),
)


@RULE.on(ast.Module)
def note_dynamic_shapes(file: Editor, _root: ast.Module) -> None:
    for call in device_calls(file, MAY_DEPEND_ON_DATA.fullmatch):
        if shape_depends_on_data(file.module, call):
            file.note(
                RULE,
                call,
                f"The shape of this `{called_name(call)}` depends on the data. A TPU pads it, and "
                "some ops refuse that. Prefer a mask over the full shape.",
            )
