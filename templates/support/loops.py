"""Graph loops that build a tensor piece by piece.

XLA needs one shape for every iteration, so the pieces are kept in a TensorArray of fixed size and
joined to the initial value afterwards.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .internals import is_building_for_xla

State = tuple[Any, Any]
"""The TensorArray, and the number of pieces in it."""


def trips(start: Any, stop: Any, step: Any = 1, inclusive: bool = False) -> Any:
    """How often a loop runs that counts from `start` until it reaches `stop`, or passes it."""
    bounds = (start, stop, step)
    known = [tf.get_static_value(bound) for bound in bounds]
    if any(value is None for value in known):
        dtype = next(bound.dtype for bound in bounds if tf.is_tensor(bound))
        known = [tf.cast(bound, dtype) for bound in bounds]
    start, stop, step = known
    return (stop - start) // step + 1 if inclusive else -((start - stop) // step)


def window(tensor: Any, start: Any, length: Any, axis: int = 0) -> Any:
    """`tensor[start:start + length]` along an axis, with a static length. It must fit."""
    tensor = tf.convert_to_tensor(tensor)
    if tensor.shape.ndims is None:
        return tensor[(slice(None),) * axis + (slice(start, start + length),)]
    begin = [0] * len(tensor.shape)
    size = [tf.shape(tensor)[at] if n is None else n for at, n in enumerate(tensor.shape.as_list())]
    begin[axis], size[axis] = tf.cast(start, tf.int32), _at_least(length, 0)
    return tf.slice(tensor, begin, size)


class Growth:
    """Replaces `value = tf.concat([value, piece], axis)` in a loop that runs `count` times."""

    def __init__(self, initial: Any, count: Any, axis: int = 0, prepend: bool = False) -> None:
        self._initial, self._count = tf.convert_to_tensor(initial), _at_least(count, 0)
        self._axis, self._prepend = axis, prepend

    def start(self) -> State:
        # XLA on TensorFlow 2.15 crashes on an array of size 0.
        size = _at_least(self._count, 1)
        return tf.TensorArray(self._initial.dtype, size=size), tf.constant(0)

    def add(self, state: State, *pieces: Any) -> State:
        array, written = state
        piece = tf.concat([tf.convert_to_tensor(p, array.dtype) for p in pieces], self._axis)
        if is_building_for_xla() and tf.compat.dimension_value(piece.shape[self._axis]) is None:
            # XLA would pad it to its greatest length, and the padding would be in the result.
            raise ValueError(f"Under XLA each piece needs a static length, not {piece.shape}.")
        index = self._count - 1 - written if self._prepend else written
        return array.write(index, self._swapped(piece)), written + 1

    def result(self, state: State) -> Any:
        array = state[0]
        if not tf.is_tensor(self._count) and self._count == 0:
            return self._initial
        if array.element_shape.is_fully_defined():
            rest = array.element_shape.as_list()[1:]
            return self._joined(tf.reshape(array.stack()[: self._count], [-1, *rest]))
        # Pieces of unknown shape can be joined only if there are any.
        has_pieces = tf.greater(self._count, 0)
        return tf.cond(has_pieces, lambda: self._joined(array.concat()), lambda: self._initial)

    def nothing(self) -> Any:
        """The initial value cut down to length 0 along the axis."""
        return self._swapped(self._swapped(self._initial)[:0])

    def _joined(self, pieces: Any) -> Any:
        parts = [self._initial, self._swapped(pieces)]
        return tf.concat(parts[::-1] if self._prepend else parts, self._axis)

    def _swapped(self, tensor: Any) -> Any:
        """Swaps the growing axis with the first, which is the one that a TensorArray joins."""
        if self._axis == 0:
            return tensor
        order = list(range(tensor.shape.ndims or self._initial.shape.ndims))
        order[0], order[self._axis] = order[self._axis], order[0]
        return tf.transpose(tensor, order)


def _at_least(count: Any, least: int) -> Any:
    """`max(count, least)`, as a Python number where possible, so that shapes stay static."""
    known = tf.get_static_value(count)
    return tf.maximum(tf.cast(count, tf.int32), least) if known is None else max(int(known), least)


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
    count = _at_least(trips(loop_vars[counter], stop, step, inclusive), 0)
    if options.get("maximum_iterations") is not None:
        count = tf.minimum(count, tf.cast(options["maximum_iterations"], tf.int32))
    options["maximum_iterations"] = count  # XLA needs it for gradients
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
    kind: Any = type(loop_vars)
    return getattr(kind, "_make", kind)(results)  # perhaps a named tuple
