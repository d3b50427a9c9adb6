"""Compute the steps that depend on no input: sizes, axes and other small constants."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ..graphs import ancestors
from .steps import Step

MAX_INDICES = 16  # More integers than this are data, and keep the ops that compute them.
_SHAPE_OPS = ("Shape", "Size", "Rank")


def _is_small(step: Step) -> bool:
    if step.shape is None or None in step.shape:
        return False
    is_index = step.tensor.dtype.is_integer and np.prod(step.shape) <= MAX_INDICES
    return not step.shape or is_index


def evaluate(steps: list[Step]) -> None:
    constant: set[Step] = set()
    for step in steps:
        if step.op == "Const" and step.tensor is not None:
            step.value = tf.get_static_value(step.tensor)
        is_computed = step.inputs and _is_pure(step) and constant.issuperset(step.inputs)
        if step.op == "Const" or is_computed:
            constant.add(step)
    unknown = [s for s in steps if s.value is None and s.tensor is not None and _is_small(s)]
    wanted = [step for step in unknown if step in constant]
    for step, value in zip(wanted, _computed([step.tensor for step in wanted])):
        step.value = np.asarray(value)
    # Sizes that TensorFlow knows, though they are read from a tensor's shape.
    from_shapes = {step for step in steps if step.op in _SHAPE_OPS}
    for step in unknown:
        if step not in constant and (step in from_shapes or from_shapes.intersection(step.inputs)):
            from_shapes.add(step)
            step.value = tf.get_static_value(step.tensor)


def _computed(tensors: list[Any]) -> list[Any]:
    """In a graph of their own, free of the assertions that they wait for and of a TPU's ops."""
    definition = tf.GraphDef()
    for op in ancestors((tensor.op for tensor in tensors), control=False):
        node = definition.node.add()
        node.CopyFrom(op.node_def)
        node.input[:] = [tensor.name for tensor in op.inputs]
        node.device = ""
        node.attr.pop("_class", None)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(definition, name="")
        return session.run([tensor.name for tensor in tensors]) if tensors else []


def _is_pure(step: Step) -> bool:
    op = getattr(step.tensor, "op", None)
    return not (step.weights or step.op == "Dropout" or op is None or op.op_def.is_stateful)


def as_json(value: Any) -> Any:
    """Nested lists. A float is the shortest decimal that gives it again."""
    array = np.asarray(value)
    if array.dtype.kind in "OSU":
        return None
    if array.size > MAX_INDICES and (array == array.flat[0]).all():
        return {"fill": as_json(array.flat[0])}
    return shortest_decimals(array).tolist() if array.dtype.kind not in "biu" else array.tolist()


def shortest_decimals(array: Any) -> Any:
    """In float64, the numbers as the author wrote them: 0.1, and not 0.10000000149."""
    return array.astype(np.float32).astype(str).astype(np.float64)
