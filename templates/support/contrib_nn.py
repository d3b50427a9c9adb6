"""Activations and losses of tf.contrib.nn."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

# Where SELU levels off for very negative inputs.
_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(
    x: Any,
    keep_prob: Any,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """Dropout that keeps the mean and variance of SELU activations (Klambauer and others, 2017)."""
    with tf.name_scope(name, "alpha_dropout"):
        x = tf.convert_to_tensor(x)
        if not tf.is_tensor(keep_prob) and not 0 < keep_prob <= 1:
            raise ValueError(f"keep_prob must be in (0, 1], got {keep_prob}")
        shape = tf.shape(x) if noise_shape is None else noise_shape
        kept = tf.floor(keep_prob + tf.random_uniform(shape, seed=seed, dtype=x.dtype))
        dropped = 1 - keep_prob
        scale = (keep_prob + keep_prob * dropped * _SELU_FLOOR**2) ** -0.5
        return scale * (x * kept + _SELU_FLOOR * (1 - kept) - _SELU_FLOOR * dropped)


def scaled_softplus(x: Any, alpha: Any, clip: Any = None, name: str | None = None) -> tf.Tensor:
    with tf.name_scope(name, "scaled_softplus"):
        smooth = alpha * tf.nn.softplus(tf.convert_to_tensor(x) / alpha)
        return smooth if clip is None else tf.minimum(smooth, clip)


def deprecated_flipped_sigmoid_cross_entropy_with_logits(
    logits: Any, targets: Any, name: str | None = None
) -> tf.Tensor:
    return tf.nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


def deprecated_flipped_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, dim: int = -1, name: str | None = None
) -> tf.Tensor:
    return tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, name: str | None = None
) -> tf.Tensor:
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)
