"""Restores a length that TensorFlow loses when a slice starts at a tensor."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


def with_length(window: Any, length: Any, axis: int = 0) -> Any:
    """The same tensor, known to have `length` along `axis`. A shorter one raises when it is read.

    Nothing can be recorded if the length or the rank is itself unknown until the graph runs.
    """
    known = tf.get_static_value(length)
    if known is None or not tf.is_tensor(window) or window.shape.ndims is None:
        return window
    shape = window.shape.as_list()
    shape[axis] = int(known)
    return tf.ensure_shape(window, shape)
