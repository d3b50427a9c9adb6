"""`host_call` and `eval_metrics`: functions that run on the host, on tensors from the step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf


def call_with(function: Callable[..., Any], tensors: Any) -> Any:
    return function(**tensors) if isinstance(tensors, dict) else function(*tensors)


class HostCall:
    """Builds `function` into the current graph.

    With `replicas`, it is built on placeholders, for the values of `sources` joined over that
    many replicas. Without, it is built on the tensors themselves and becomes part of the step.
    """

    def __init__(self, function: Callable[..., Any], tensors: Any, *, replicas: int | None) -> None:
        self.sources: list[tf.Tensor] = []
        self._placeholders: list[tf.Tensor] = []
        if replicas:
            self.sources = [tf.convert_to_tensor(tensor) for tensor in tf.nest.flatten(tensors)]
            self._placeholders = [_joined(source, replicas) for source in self.sources]
            tensors = tf.nest.pack_sequence_as(tensors, self._placeholders)
        self.outputs = call_with(function, tensors)

    def feed(self, joined_values: Sequence[Any]) -> dict[tf.Tensor, Any]:
        return dict(zip(self._placeholders, joined_values))


def _joined(tensor: tf.Tensor, replicas: int) -> tf.Tensor:
    if replicas == 1 or tensor.shape.rank is None:
        return tf.placeholder(tensor.dtype, tensor.shape)
    if tensor.shape.rank == 0:
        raise ValueError(
            f"{tensor.name} is a scalar, but tensors for host_call and eval_metrics are joined "
            "over the replicas along their first axis. Reshape it to [1]."
        )
    rows, *rest = tensor.shape.as_list()
    return tf.placeholder(tensor.dtype, [rows and rows * replicas, *rest])


class HostCallHook(tf.train.SessionRunHook):
    """Runs what a host_call returned along with every step."""

    def __init__(self, outputs: Any) -> None:
        self._outputs = outputs

    def before_run(self, run_context: tf.train.SessionRunContext) -> tf.train.SessionRunArgs:
        return tf.train.SessionRunArgs(self._outputs)
