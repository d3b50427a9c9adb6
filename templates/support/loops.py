"""Graph loops that build a tensor piece by piece.

XLA needs one shape for every iteration, so the pieces are kept in a TensorArray of fixed size and
joined to the initial value afterwards.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

State = tuple[Any, Any]
"""The TensorArray, and the number of pieces in it."""


def trips(start: Any, stop: Any, step: Any = 1, inclusive: bool = False) -> Any:
    """How often a loop runs that counts from `start` until it reaches `stop`, or passes it."""
    tensors = [value for value in (start, stop, step) if tf.is_tensor(value)]
    if tensors:
        start, stop, step = (tf.cast(value, tensors[0].dtype) for value in (start, stop, step))
    return (stop - start) // step + 1 if inclusive else -((start - stop) // step)


class Growth:
    """Stands in for `value = tf.concat([value, piece], axis)` in a loop that runs `count` times."""

    def __init__(self, initial: Any, count: Any, axis: int = 0, prepend: bool = False) -> None:
        self._initial, self._axis, self._prepend = initial, axis, prepend
        self._count = tf.maximum(tf.cast(count, tf.int32), 0)

    def start(self) -> State:
        # The dtype of a Python list is settled by the pieces, but the array needs one before them.
        dtype = tf.convert_to_tensor(self._initial).dtype
        # XLA on TensorFlow 2.15 crashes on an array of size 0.
        return tf.TensorArray(dtype, size=tf.maximum(self._count, 1)), tf.constant(0)

    def add(self, state: State, *pieces: Any) -> State:
        array, written = state
        piece = tf.concat([tf.convert_to_tensor(p, array.dtype) for p in pieces], self._axis)
        index = self._count - 1 - written if self._prepend else written
        return array.write(index, self._swapped(piece)), written + 1

    def result(self, state: State) -> Any:
        initial = tf.convert_to_tensor(self._initial)

        def joined() -> Any:
            parts = [initial, self._swapped(state[0].concat())]
            return tf.concat(parts[::-1] if self._prepend else parts, self._axis)

        def unchanged() -> Any:
            return initial

        known = tf.get_static_value(self._count)
        if known is None:
            return tf.cond(self._count > 0, joined, unchanged)
        return joined() if known else initial

    def nothing(self) -> Any:
        """The initial value cut down to length 0 along the axis."""
        initial = tf.convert_to_tensor(self._initial)
        return self._swapped(self._swapped(initial)[:0])

    def _swapped(self, tensor: Any) -> Any:
        """A TensorArray joins along the first axis only."""
        if self._axis == 0:
            return tensor
        ranks = (tensor.shape.ndims, tf.convert_to_tensor(self._initial).shape.ndims)
        order = list(range(ranks[0] or ranks[1]))
        order[0], order[self._axis] = order[self._axis], order[0]
        return tf.transpose(tensor, order)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Sequence[Any]],
    loop_vars: Sequence[Any],
    shape_invariants: Sequence[Any] | None = None,
    *,
    grows: Mapping[int, int],
    counter: int,
    stop: Any,
    step: int = 1,
    inclusive: bool = False,
    prepends: Collection[int] = (),
    **options: Any,
) -> Any:
    """`tf.while_loop`, where `grows` maps a loop variable's position to the axis it grows along.

    `loop_vars[counter]` counts to `stop`. The body is given each growing variable empty, so what
    it returns for it is the new piece; it must use that variable for nothing else.
    """
    count = tf.cast(trips(loop_vars[counter], stop, step, inclusive), tf.int32)
    if options.get("maximum_iterations") is not None:
        count = tf.minimum(count, tf.cast(options["maximum_iterations"], tf.int32))
    options["maximum_iterations"] = tf.maximum(count, 0)  # XLA needs it for gradients
    growths = {at: Growth(loop_vars[at], count, axis, at in prepends) for at, axis in grows.items()}

    def changed(values: Sequence[Any], change: Callable[[int, Any], Any]) -> list[Any]:
        return [change(at, value) if at in growths else value for at, value in enumerate(values)]

    def collecting_body(*state: Any) -> list[Any]:
        results = body(*changed(state, lambda at, _: growths[at].nothing()))
        return changed(results, lambda at, piece: growths[at].add(state[at], piece))

    if shape_invariants is not None:
        of_state = (tf.TensorShape(None), tf.TensorShape([]))
        options["shape_invariants"] = changed(shape_invariants, lambda *_: of_state)
    first = changed(loop_vars, lambda at, _: growths[at].start())
    last = tf.while_loop(cond, collecting_body, first, **options)
    results = changed(last, lambda at, state: growths[at].result(state))
    return results if isinstance(loop_vars, list) else tuple(results)
