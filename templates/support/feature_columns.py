"""The feature columns that TensorFlow refuses to define in eager mode."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


def shared_embedding_columns(*args: Any, **kwargs: Any) -> list[Any]:
    """tf.feature_column.shared_embedding_columns, also outside a model_fn.

    It only checks that a graph is the default. The variables are made where the columns are used.
    """
    with tf.Graph().as_default():
        return tf.feature_column.shared_embedding_columns(*args, **kwargs)
