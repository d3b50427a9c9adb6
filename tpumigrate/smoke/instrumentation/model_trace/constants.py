"""Compute the steps that depend on no input: sizes, axes and other small constants."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from .steps import Step

MAX_INDICES = 16  # More integers than this are data, and keep the ops that compute them.
_SHAPE_OPS = ("Shape", "Size", "Rank")


def _is_small(step: Step) -> bool:
    if step.shape is None or None in step.shape:
        return False
    is_index = step.tensor.dtype.is_integer and np.prod(step.shape) <= MAX_INDICES
    return not step.shape or is_index


def evaluate(steps: list[Step], graph: Any) -> None:
    constant: set[Step] = set()
    for step in steps:
        if step.op == "Const" and step.tensor is not None:
            step.value = tf.get_static_value(step.tensor)
        elif step.op == "Fill" and step.tensor is not None:
            constant.update([step] if constant.issuperset(step.inputs) else [])
            continue
        if step.op == "Const" or (
            step.inputs and _is_pure(step) and constant.issuperset(step.inputs)
        ):
            constant.add(step)
    wanted = [s for s in steps if s in constant and s.value is None and s.tensor is not None]
    wanted = [step for step in wanted if _is_small(step)]
    # The rest of the graph may have ops that only a TPU can run.
    only_needed = tf.ConfigProto(graph_options=tf.GraphOptions(place_pruned_graph=True))
    with tf.Session(graph=graph, config=only_needed) as session:
        for step, value in zip(wanted, session.run([step.tensor for step in wanted])):
            step.value = np.asarray(value)
    # Sizes that TensorFlow knows, though they are read from a tensor's shape.
    from_shapes = {step for step in steps if step.op in _SHAPE_OPS}
    for step in steps:
        if step.value is None and step.tensor is not None and _is_small(step):
            if step in from_shapes or from_shapes.intersection(step.inputs):
                from_shapes.add(step)
                step.value = tf.get_static_value(step.tensor)


def _is_pure(step: Step) -> bool:
    if step.weights or step.op == "Dropout":
        return False
    return not (step.op.startswith("Random") or step.op in ("TruncatedNormal", "Multinomial"))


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
