"""Stand-ins for random numbers that TensorFlow's ops and Keras's can both compute."""

from __future__ import annotations

from typing import Any

_PERIOD = 1009


def uniform(ops: Any, shape: Any, rank: int) -> Any:
    """Numbers in (0, 1), for the caller to broadcast. `ops` has NumPy's functions.

    They depend on the first and the last index alone, so that a whole sequence gets the same
    numbers as its single steps.
    """
    if not rank:
        return 0.5
    first = ops.reshape(ops.arange(shape[0]), [-1] + [1] * (rank - 1))
    last = ops.arange(shape[rank - 1])
    return ((first * 389 + last * 623 + 101) % _PERIOD * 2 + 1) / (2 * _PERIOD)


def categorical(ops: Any, logits: Any, count: Any, dtype: Any) -> Any:
    """The likeliest class of each row, and the classes that follow it."""
    likeliest = ops.cast(ops.argmax(logits, 1), "int32")[:, None]
    return ops.cast((likeliest + ops.arange(count)) % ops.shape(logits)[1], dtype)
