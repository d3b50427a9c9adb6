"""The parts of tf.contrib.seq2seq that are used without its decoders."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> tf.Tensor:
    """Weighted cross-entropy.

    `average_across_*` divides by the sum of the weights, and `sum_over_*` by the number of
    weights that are not zero.
    """
    averaged = [
        axis for axis, on in enumerate((average_across_batch, average_across_timesteps)) if on
    ]
    summed = [axis for axis, on in enumerate((sum_over_batch, sum_over_timesteps)) if on]
    if set(averaged) & set(summed):
        raise ValueError("Set average_across_* or sum_over_*, not both.")
    with tf.name_scope(name, "sequence_loss"):
        logits, weights = tf.convert_to_tensor(logits), tf.convert_to_tensor(weights)
        cross_entropy = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits
        losses = cross_entropy(
            labels=tf.reshape(targets, [-1]), logits=tf.reshape(logits, [-1, tf.shape(logits)[2]])
        )
        losses = tf.reshape(losses, tf.shape(weights)) * weights
        axes = averaged or summed
        if not axes:
            return losses
        counted = weights if averaged else tf.cast(tf.not_equal(weights, 0), losses.dtype)
        return tf.div_no_nan(tf.reduce_sum(losses, axes), tf.reduce_sum(counted, axes))


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Repeat each row of each tensor in `t`, copies side by side."""
    with tf.name_scope(name, "tile_batch"):
        return tf.nest.map_structure(lambda each: tf.repeat(each, multiplier, axis=0), t)


def hardmax(logits: Any, name: str | None = None) -> tf.Tensor:
    with tf.name_scope(name, "Hardmax"):
        logits = tf.convert_to_tensor(logits)
        return tf.one_hot(tf.argmax(logits, -1), tf.shape(logits)[-1], dtype=logits.dtype)
