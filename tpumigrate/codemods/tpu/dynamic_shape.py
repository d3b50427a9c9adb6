"""Notes ops on the device whose output's shape depends on the data."""

import ast
import re

from tpumigrate.analysis.tree import unpacks_arguments
from tpumigrate.codemods.rule import Rule
from tpumigrate.codemods.tpu.places import device_calls
from tpumigrate.codemods.tpu.syntax import called_name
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

_NAMES = re.compile(r"tf\.(python\.ops\.array_ops\.)?(where(_v2)?|boolean_mask|unique\w*)")


def depends_on_data(name: str, call: ast.Call) -> bool:
    if not _NAMES.fullmatch(name):
        return False
    chooses = len(call.args) > 1 or any(given.arg in ("x", "y") for given in call.keywords)
    return "where" not in name or not (chooses or unpacks_arguments(call))


@RULE.on(ast.Module)
def note_dynamic_shapes(file: Editor, _root: ast.Module) -> None:
    for call in device_calls(file, _NAMES.fullmatch):
        if depends_on_data(file.module.api_name(call.func) or "", call):
            file.note(
                RULE,
                call,
                f"The shape of this `{called_name(call)}` depends on the data. A TPU pads it, and "
                "some ops refuse that. Prefer a mask over the full shape.",
            )
