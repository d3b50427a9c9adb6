"""The tf.contrib.framework helpers that neither TensorFlow 2 nor tf_slim has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from . import internals


def get_name_scope() -> str:
    return tf.get_default_graph().get_name_scope()


def get_placeholders(graph: tf.Graph) -> list[tf.Tensor]:
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def reduce_sum_n(tensors: Sequence[Any], name: str | None = None) -> tf.Tensor:
    return tf.add_n([tf.reduce_sum(tensor) for tensor in tensors], name=name)


def assert_scalar_int(tensor: Any, name: str | None = None) -> tf.Tensor:
    tensor = tf.convert_to_tensor(tensor)
    if not tensor.dtype.is_integer:
        raise ValueError(f"Expected an integer type, received {tensor.dtype.name}.")
    return tf.assert_scalar(tensor, name=name)


def with_shape(expected_shape: Any, tensor: Any) -> tf.Tensor:
    """`tensor`, checked against the shape: at once where both are known, else when it runs."""
    known = tf.get_static_value(expected_shape) if tf.is_tensor(expected_shape) else expected_shape
    if known is not None:
        return tf.ensure_shape(tensor, known)
    with tf.control_dependencies([tf.assert_equal(tf.shape(tensor), expected_shape)]):
        return tf.identity(tensor)


def with_same_shape(expected_tensor: Any, tensor: Any) -> tf.Tensor:
    return with_shape(tf.shape(expected_tensor), tensor)


def remove_squeezable_dimensions(
    predictions: Any, labels: Any, name: str | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Drop a last axis of length 1 from whichever has one axis more than the other."""
    return internals.remove_squeezable_dimensions(predictions, labels, name=name)
