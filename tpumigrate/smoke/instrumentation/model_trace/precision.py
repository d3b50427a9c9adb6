"""Run a graph in another precision than the one that it was built in."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from .constants import shortest_decimals


def widened(graph: Any, dtype: Any) -> Any:
    """A copy of the graph in which every narrower float is a `dtype`."""
    narrow = {kind.as_datatype_enum for kind in (tf.bfloat16, tf.float32) if kind != dtype}
    definition = graph.as_graph_def()
    nodes = list(definition.node)
    for function in definition.library.function:
        nodes += function.node_def
        for argument in (*function.signature.input_arg, *function.signature.output_arg):
            _widen_types(argument, narrow, dtype)
            for handle in argument.handle_data:
                handle.dtype = dtype.as_datatype_enum if handle.dtype in narrow else handle.dtype
    for node in nodes:
        node.ClearField("experimental_type")
        for attribute in node.attr.values():
            _widen_attribute(attribute, narrow, dtype)
    with tf.Graph().as_default() as copy:
        tf.import_graph_def(definition, name="")
    return copy


def _widen_types(message: Any, narrow: set[int], dtype: Any) -> None:
    if message.type in narrow:
        message.type = dtype.as_datatype_enum


def _widen_attribute(attribute: Any, narrow: set[int], dtype: Any) -> None:
    _widen_types(attribute, narrow, dtype)
    for index, kind in enumerate(attribute.list.type):
        attribute.list.type[index] = dtype.as_datatype_enum if kind in narrow else kind
    if attribute.tensor.dtype in narrow:
        values = tf.make_ndarray(attribute.tensor)
        distinct, places = np.unique(values.astype(np.float32), return_inverse=True)
        wide = shortest_decimals(distinct)[places].reshape(values.shape)
        attribute.tensor.CopyFrom(tf.make_tensor_proto(wide, dtype))


def unfused_batch_norm(
    _original: Any,
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any,
    variance: Any,
    epsilon: float,
    data_format: str,
    is_training: bool,
    **_others: Any,
) -> tuple[Any, ...]:
    """FusedBatchNormV3 in plain ops, which also exist in float64."""
    channels = 1 if data_format.startswith("NC") else x.shape.rank - 1
    others = [axis for axis in range(x.shape.rank) if axis != channels]
    wide = tf.cast(x, scale.dtype)
    if is_training:
        mean, variance = tf.nn.moments(wide, others)
    shape = [-1 if axis == channels else 1 for axis in range(x.shape.rank)]
    parts = [tf.reshape(part, shape) for part in (mean, variance, offset, scale)]
    y = tf.cast(tf.nn.batch_normalization(wide, *parts, epsilon), x.dtype)
    return y, tf.identity(mean), tf.identity(variance), None, None, None
