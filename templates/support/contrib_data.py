"""The tf.contrib.data transformations that tf.data.experimental lacks."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow.compat.v1 as tf

from .internals import map_structure_up_to

Transformation = Callable[[tf.data.Dataset], tf.data.Dataset]


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Transformation:
    return lambda dataset: dataset.padded_batch(
        batch_size, padded_shapes, padding_values, drop_remainder=True
    )


def sloppy_interleave(
    map_func: Callable[..., tf.data.Dataset], cycle_length: Any, block_length: Any = 1
) -> Transformation:
    return tf.data.experimental.parallel_interleave(
        map_func, cycle_length, block_length, sloppy=True
    )


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Transformation:
    """Stack each whole window of elements. `stride` is the older name of `window_shift`."""
    if stride is not None and window_shift is not None:
        raise ValueError("Give `stride` or `window_shift`, not both.")
    shift = next(each for each in (window_shift, stride, 1) if each is not None)

    def stacked(*parts: Any) -> tf.data.Dataset:
        window = tf.data.Dataset.zip(parts[0] if len(parts) == 1 else parts)
        return window.batch(window_size, drop_remainder=True)

    return lambda dataset: dataset.window(window_size, shift, window_stride).flat_map(stacked)


def reduce_dataset(dataset: tf.data.Dataset, reducer: Any) -> Any:
    """As on TensorFlow 1.15, the reducer's finalize_func is not applied."""
    return dataset.reduce(reducer.init_func(tf.constant(0, tf.int64)), reducer.reduce_func)


def assert_element_shape(expected_shapes: Any) -> Transformation:
    def checked(*parts: Any) -> Any:
        element = parts[0] if len(parts) == 1 else parts
        return map_structure_up_to(element, tf.ensure_shape, element, expected_shapes)

    return lambda dataset: dataset.map(checked)


def read_batch_features(
    file_pattern: Any,
    batch_size: int,
    features: Any,
    reader: Any = tf.data.TFRecordDataset,
    reader_args: Any = None,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    capacity: int = 10000,
) -> Any:
    batches = tf.data.experimental.make_batched_features_dataset(
        file_pattern,
        batch_size,
        features,
        reader=reader,
        reader_args=reader_args,
        num_epochs=num_epochs,
        shuffle=randomize_input,
        shuffle_buffer_size=capacity,
    )
    return tf.data.make_one_shot_iterator(batches).get_next()
