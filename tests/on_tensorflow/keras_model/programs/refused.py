"""A model that cannot be converted, in the way that the argument names."""

import sys

import numpy as np
import tensorflow as tf
import training

fault = sys.argv.pop()


def batch(size):
    return {"x": np.random.rand(size, 3).astype("f")}, np.ones((size, 2), "f")


@tf.custom_gradient
def magnify_gradient(x):
    return tf.identity(x), lambda upstream: 1.001 * upstream


def network(features, labels, _is_training):
    x = tf.layers.dense(features["x"], 2)
    x = tf.digamma(x + 9) if fault == "op" else magnify_gradient(x)
    return x, None if labels is None else tf.losses.mean_squared_error(labels, x)


training.run(network, batch)
