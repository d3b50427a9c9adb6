"""Read the user's names for tensors, sizes and layers from the variables of a running function."""

from __future__ import annotations

from typing import Any, Iterator, Mapping

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow import Variable  # The base class, which compat.v1's is not.


def _with_attributes(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from list(variables.items())
    yield from list(getattr(variables.get("self"), "__dict__", {}).items())


def note_tensors(variables: Mapping[str, Any], graph: Any, names: dict[str, list[str]]) -> None:
    for name, value in _with_attributes(variables):
        # Not isinstance, which makes a lazy module load.
        if issubclass(type(value), Variable) or issubclass(type(value), tf.Tensor):
            if getattr(value, "graph", None) is graph:
                known = names.setdefault(value.name, [])
                if name not in known:
                    known.append(name)


def _untracked(value: Any) -> Any:
    """A Keras layer wraps the tuples and lists that are assigned to its attributes."""
    if type(value).__name__ == "_TupleWrapper":
        return value.__wrapped__
    return list(value) if type(value).__name__ == "ListWrapper" else value


def sizes_in(variables: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers, flags and words, with those in named tuples, such as a block's arguments."""
    named = [(name, _untracked(value)) for name, value in _with_attributes(variables)]
    for _, value in list(named):
        if issubclass(type(value), tuple) and hasattr(value, "_fields"):
            named += zip(value._fields, map(_untracked, value))
    sizes: dict[str, Any] = {}
    for name, value in named:
        if type(value) in (list, tuple) and {*map(type, value)} == {int} and len({*value}) == 1:
            value = value[0]  # Such as strides of [2, 2].
        if issubclass(type(value), (np.integer, np.floating)):
            value = value.item()
        if type(value) in (bool, int, float, str):
            sizes.setdefault(name, value)
    return sizes


def note_layers(owner: Any, attributes: dict[str, str]) -> None:
    """Record which attribute of the user's object holds the layer that owns each variable."""
    for name, value in list(getattr(owner, "__dict__", {}).items()):
        if any(base.__name__ == "Layer" for base in type(value).__mro__):
            own = vars(value)
            for weight in [
                *own.get("_trainable_weights", ()),
                *own.get("_non_trainable_weights", ()),
            ]:
                attributes.setdefault(weight.name.rpartition(":")[0], name)
