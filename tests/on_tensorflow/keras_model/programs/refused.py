"""A model that cannot be converted, in the way that the argument names."""

import sys

import numpy as np
import tensorflow as tf
import training

fault = sys.argv.pop()


def batch(size):
    return {"x": np.random.rand(size, 3).astype("f")}, np.ones((size, 2), "f")


@tf.custom_gradient
def reverse_gradient(x):
    return tf.identity(x), tf.negative


def network(features, labels, _is_training):
    x = tf.layers.dense(features["x"], 2)
    x = tf.digamma(x + 9) if fault == "op" else tf.erf(tf.layers.dense(tf.exp(x), 2))
    x = reverse_gradient(x) if fault == "gradient" else x
    return x, None if labels is None else tf.losses.mean_squared_error(labels, x)


training.run(network, batch)
