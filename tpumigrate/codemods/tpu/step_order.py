"""Notes a `global_step` increment that races with the step's own reads of it."""

import ast

from tpumigrate.analysis.placement.queries import runs_in
from tpumigrate.analysis.placement.result import Place
from tpumigrate.analysis.syntax import call_taking, called_name, is_in_with, sole_value
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "tpu-step-order",
    "tpu",
    "Note a `global_step` increment that is not ordered after the update.",
    "BERT's optimizer, and the many copies of it, group the increment with the update. Nothing "
    "says whether the learning rate is computed from the step before or after it, so versions and "
    "devices can differ by one step of the schedule. With warm-up, the first step's rate is either "
    "zero or not. To settle it, make the increment under `tf.control_dependencies([train_op])`.",
    before="""\
import tensorflow.compat.v1 as tf


def model_fn(features, mode):
    step = tf.train.get_global_step()
    update = make_update(features, tf.train.polynomial_decay(0.1, step, 1000))
    train_op = tf.group(update, step.assign(step + 1))
    return tf.estimator.tpu.TPUEstimatorSpec(mode, train_op=train_op)
""",
)

_ONLY_UPDATE = {"assign", "assign_add", "apply_gradients", "minimize"}


@RULE.on_method("assign", "assign_add")
def note_race(file: Editor, call: ast.Call) -> None:
    module = file.module
    step = (
        argument(call, 0, "ref")
        if module.api_name(call.func)
        else getattr(call.func, "value", None)
    )
    if not (isinstance(step, ast.Name) and runs_in(file, call, Place.MODEL_FN)):
        return
    if not called_name(sole_value(module, step)).endswith("global_step"):
        return
    uses = module.uses(module.bindings(step)[0])
    calls = (call_taking(module, up) for use in uses for up in (use, module.parents[use]))
    is_read = any(
        other and not module.contains(other, call) and called_name(other) not in _ONLY_UPDATE
        for other in calls
    )
    if is_read and not is_in_with(module, call, "control_dependencies"):
        file.note(
            RULE,
            call,
            "Nothing orders this increment after the step's other reads of `global_step`, so a "
            "schedule may see either value. Put it under `tf.control_dependencies([train_op])`.",
        )
