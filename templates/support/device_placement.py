"""tf.contrib.training's ways to spread variables over parameter servers."""

from __future__ import annotations

from typing import Callable

import tensorflow.compat.v1 as tf


class GreedyLoadBalancingStrategy:
    """Gives each op to the task with the least load so far."""

    def __init__(self, num_tasks: int, load_fn: Callable[[tf.Operation], float]) -> None:
        self._loads = [0.0] * num_tasks
        self._load_fn = load_fn

    def __call__(self, op: tf.Operation) -> int:
        task = self._loads.index(min(self._loads))
        self._loads[task] += self._load_fn(op)
        return task


def byte_size_load_fn(op: tf.Operation) -> int:
    (output,) = op.outputs
    shape = (
        output.shape if output.shape.is_fully_defined() else tf.TensorShape(op.get_attr("shape"))
    )
    shape.assert_is_fully_defined()
    return shape.num_elements() * output.dtype.size
