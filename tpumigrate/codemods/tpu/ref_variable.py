"""Turns the reference variables of a TPU program into resource variables."""

import ast

from tpumigrate.analysis.placement.queries import placement, runs_in
from tpumigrate.analysis.placement.result import Place
from tpumigrate.analysis.placement.tpu_conditions import is_skipped_on_tpu, value_on_tpu
from tpumigrate.analysis.syntax import sole_value
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

_EXAMPLE = """\
import tensorflow.compat.v1 as tf


def model_fn(features, mode):
    weight = tf.get_variable("weight", [], use_resource={})
    return tf.estimator.tpu.TPUEstimatorSpec(mode, predictions=weight * features)
"""

RULE = Rule(
    "tpu-ref-variable",
    "tpu",
    "Use resource variables in a TPU program.",
    "A TPU computation can hold only resource variables, and makes them by default. "
    "`use_resource=False` on a variable or a scope overrides that. `disable_resource_variables` "
    "does the same for variables that are made outside the computation and used in it. How the "
    "TPU was started has nothing to do with it. Checkpoints are the same for both kinds.",
    before=_EXAMPLE.format("False"),
    after=_EXAMPLE.format("True"),
    errors=("Non-resource Variables are not supported inside TPU computations",),
    unsafe="a read that races with an update may now see the value from before it.",
)

_PROBLEM = "A TPU refuses reference variables."


@RULE.on(ast.Module)
def use_resource(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if not (placement(file).functions and "use_resource" in module.text):
        return
    settings = [given.value for given in module.nodes(ast.keyword) if given.arg == "use_resource"]
    for call in module.method_calls.get("set_use_resource", ()):
        settings += filter(None, [argument(call, 0, "")])
    for setting in settings:
        value = sole_value(module, setting)
        is_off = getattr(value, "value", None) is False or value_on_tpu(value) is False
        if is_off and runs_in(file, setting, Place.DEVICE):
            if file.fix(RULE, setting, f"{_PROBLEM} `use_resource` must be True."):
                file.replace(setting, "True")


@RULE.on_call("tf.disable_resource_variables")
def enable_resources(file: Editor, call: ast.Call) -> None:
    if placement(file).in_tpu_program and not is_skipped_on_tpu(file.module, call):
        if file.fix(RULE, call, f"{_PROBLEM} This makes them the default."):
            file.replace(call.func, file.spell("tf:enable_resource_variables", call))
