"""Puts off a variable's initial value in a model_fn until it can be built outside the loop."""

from __future__ import annotations

import ast

from tpumigrate.analysis.placement.call_names import INITIAL_VALUES
from tpumigrate.analysis.placement.queries import calls_at, origin, placement, runs_in
from tpumigrate.analysis.placement.result import Origin, Place
from tpumigrate.analysis.syntax import (
    means_the_same_at,
    original_name,
    sole_value,
    values_in,
)
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor

_EXAMPLE = """\
import tensorflow.compat.v1 as tf


def model_fn(features, mode):
    bias = tf.Variable({}tf.zeros([4]))
    return tf.estimator.tpu.TPUEstimatorSpec(mode, predictions=features + bias)
"""

RULE = Rule(
    "tpu-variable-initializer",
    "tpu",
    "Initialise a variable in a `model_fn` from a function, not a tensor.",
    "On a TPU, `model_fn` is the body of a graph loop, and an initial value cannot come from "
    "inside a loop. A function is called outside it. It has to make every tensor that it uses, so "
    "a value that depends on other tensors is left to you.",
    before=_EXAMPLE.format(""),
    after=_EXAMPLE.format("lambda: "),
    errors=("is from inside a control-flow", "use a lambda as the `initial_value`"),
    unsafe="ops are made in another order, so a graph seed gives other random values.",
)

_PROBLEM = "On a TPU, a variable in `model_fn` cannot start from a tensor."


@RULE.on(ast.Module)
def defer_initial_values(file: Editor, _root: ast.Module) -> None:
    for call in calls_at(file, placement(file).tensor_variables):
        if not (file.module.api_name(call.func) or "").startswith("tf."):
            continue
        given = argument(call, *INITIAL_VALUES[original_name(file.module, call)])
        if given is None or not runs_in(file, call, Place.MODEL_FN):
            continue
        value = _deferrable(file, given)
        if value is None:
            file.manual(RULE, given, f"{_PROBLEM} Pass a function that builds the whole value.")
        elif file.fix(RULE, given, f"{_PROBLEM} It needs a function that builds the value."):
            file.rewrite(value, lambda node: cst.Lambda(cst.Parameters(), node))


def _deferrable(file: Editor, given: ast.expr) -> ast.expr | None:
    """The expression that makes the value out of nothing, if only this variable uses it."""
    module, value = file.module, sole_value(file.module, given)
    if isinstance(given, ast.Name):
        if value is given or module.function_of(value) is not module.function_of(given):
            return None
        has_one_name = len(getattr(module.parents[value], "targets", ())) == 1
        is_only_use = module.uses(module.bindings(given)[0]) == [given]
        if not (has_one_name and is_only_use and means_the_same_at(module, value, given)):
            return None
    if not isinstance(value, ast.Call | ast.BinOp | ast.UnaryOp):
        return None
    reads_tensors = any(origin(file, name) >= Origin.TENSOR for name in values_in(value))
    reads_shapes = any(
        module.api_name(node) in ("tf.shape", "tf.size")
        for node in ast.walk(value)
        if isinstance(node, ast.Attribute)
    )
    return None if reads_tensors or reads_shapes else value
