"""Stands in for a TensorFlow 1 name that has no replacement.

Importing it, subclassing it and passing it around all work, so the rest of the program runs.
Using it raises.
"""

from __future__ import annotations

from typing import Any, NoReturn


class _Unavailable(type):
    tensorflow_name: str

    def _refuse(cls, *_args: object, **_kwargs: object) -> NoReturn:
        raise NotImplementedError(
            f"{cls.tensorflow_name} is not in this TensorFlow. See TODO(tpumigrate) in the source."
        )

    __call__ = __bool__ = __iter__ = __getitem__ = __index__ = __float__ = _refuse

    def __getattr__(cls, attribute: str) -> Any:
        if attribute.startswith("_") or "tensorflow_name" not in vars(cls):
            raise AttributeError(attribute)
        return unavailable(f"{cls.tensorflow_name}.{attribute}")

    def decorator(cls, _decorated: object) -> _Unavailable:
        """In place of a decorator: what it decorates raises when called, not when defined."""
        return cls

    def decorator_with(cls, *_args: object, **_kwargs: object) -> Any:
        return cls.decorator


def unavailable(name: str) -> Any:
    return _Unavailable(name.rpartition(".")[2], (), {"tensorflow_name": name})
