"""Averages gradients over a TPU's cores. Off a TPU, these return what they are given."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v1 as tf

from .internals import tpu_cores


def optimizer(plain: Any) -> Any:
    """An optimizer whose `minimize` averages the gradients over the cores."""
    return tf.tpu.CrossShardOptimizer(plain) if tpu_cores() else plain


def mean(grads_and_vars: Iterable[tuple[Any, Any]]) -> Iterable[tuple[Any, Any]]:
    """The gradients averaged over the cores. CrossShardOptimizer.apply_gradients would sum them."""
    cores = tpu_cores()
    if not cores:
        return grads_and_vars
    return [(_mean(gradient, cores), variable) for gradient, variable in grads_and_vars]


def _mean(gradient: Any, cores: int) -> Any:
    if gradient is None:
        return None
    # Each core has other rows of a sparse gradient, so it is made dense.
    return tf.tpu.cross_replica_sum(tf.convert_to_tensor(gradient) / cores)
