"""Lets `host_call` and `eval_metrics` carry scalars from a TPU.

The host joins the cores' tensors along their first axis, so it refuses a tensor without one.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import tensorflow.compat.v1 as tf

_SAME_OVER_CORES = {
    "Max": tf.reduce_max,
    "Min": tf.reduce_min,
    "Any": tf.reduce_any,
    "All": tf.reduce_all,
}


def allow_scalars(pair: Any, totals: Collection[int] = ()) -> Any:
    """Takes `(function, tensors)` or None, and returns the same in a form that a TPU accepts.

    The function still receives a scalar for each scalar: for a float, the mean over the cores; for
    the step or another integer, the first core's; for a maximum, minimum, any or all, the same
    over the cores; for the positions in `totals`, the sum. Python numbers go around the TPU, and
    other tensors are not touched.
    """
    if not pair:
        return pair
    function, tensors = pair
    by_name = isinstance(tensors, dict)
    sent = dict(tensors) if by_name else dict(enumerate(tensors))
    keys = list(sent)
    constants = {key: sent.pop(key) for key in keys if isinstance(sent[key], (int, float, str))}
    combiners = {}
    for key, tensor in sent.items():
        if tf.is_tensor(tensor) and tensor.shape.ndims == 0:
            combiners[key] = tf.reduce_sum if keys.index(key) in totals else _combiner(tensor)
            sent[key] = tf.reshape(tensor, [1])
    if not (combiners or constants):
        return pair

    def on_host(*tensors: Any) -> Any:
        received = {**dict(zip(sent, tensors)), **constants}
        for key, combine in combiners.items():
            received[key] = combine(received[key])
        return function(**received) if by_name else function(*(received[key] for key in keys))

    return on_host, list(sent.values())


def _combiner(scalar: Any) -> Any:
    made_by = None if isinstance(scalar, tf.Variable) else scalar.op.type
    if made_by in _SAME_OVER_CORES:
        return _SAME_OVER_CORES[made_by]
    return tf.reduce_mean if scalar.dtype.is_floating else lambda values: values[0]
