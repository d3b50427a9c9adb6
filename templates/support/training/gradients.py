"""Averages gradients over the replicas for a model_fn that does not do so itself."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v1 as tf


@contextlib.contextmanager
def averaging_gradients(replicas: int) -> Iterator[None]:
    """Makes optimizers average over the replicas, as they did under `train_distribute`."""
    apply_gradients = tf.train.Optimizer.apply_gradients

    def apply_mean(self: Any, grads_and_vars: Any, *args: Any, **kwargs: Any) -> Any:
        means = [
            (None if gradient is None else tf.tpu.cross_replica_sum(gradient) / replicas, variable)
            for gradient, variable in grads_and_vars
        ]
        return apply_gradients(self, means, *args, **kwargs)

    tf.train.Optimizer.apply_gradients = apply_mean
    try:
        yield
    finally:
        tf.train.Optimizer.apply_gradients = apply_gradients
