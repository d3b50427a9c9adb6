"""input_fns for data that is already in memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """Batches of arrays, or of dicts of arrays. A batch may span two epochs."""
    if not isinstance(shuffle, bool):
        raise ValueError("shuffle must be given, as True or False.")

    def input_fn() -> Any:
        arrays = x if y is None else (x, y)
        lengths = {len(array) for array in tf.nest.flatten(arrays)}
        if len(lengths) != 1:
            raise ValueError(f"The arrays differ in length: {sorted(lengths)}.")
        (length,) = lengths
        rows = tf.data.Dataset.range(length)
        rows = rows.shuffle(length) if shuffle else rows
        batch = tf.data.make_one_shot_iterator(rows.repeat(num_epochs).batch(batch_size)).get_next()
        return tf.nest.map_structure(lambda array: _gather(array, batch), arrays)

    return input_fn


def _gather(array: Any, rows: tf.Tensor) -> tf.Tensor:
    """`array[rows]`, looked up in Python because a graph holds at most 2 GB of constants."""
    is_text = array.dtype.kind in "OSU"
    dtype = tf.string if is_text else tf.as_dtype(array.dtype)
    values = tf.numpy_function(lambda indices: array[indices], [rows], dtype)
    values.set_shape([None, *array.shape[1:]])
    return values


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """Batches of a DataFrame's columns."""

    def arrays(table: Any) -> Any:
        if hasattr(table, "columns"):
            return {name: np.asarray(table[name]) for name in table.columns}
        return None if table is None else np.asarray(table)

    return numpy_input_fn(arrays(x), arrays(y), batch_size, num_epochs, shuffle)
