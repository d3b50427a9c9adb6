"""Replace functions of other packages, as soon as those are imported."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from typing import Any, Callable, Iterator

Wrapper = Callable[..., Any]  # Takes the original function, then its arguments.

_swaps: dict[int, tuple[Any, Any]] = {}
_waiting: list[tuple[str, Callable[[Any], None]]] = []


def _around(original: Any, wrapper: Wrapper) -> Any:
    def patched(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    functools.update_wrapper(patched, original, updated=())
    with contextlib.suppress(TypeError, ValueError):  # Native functions have no signature.
        patched.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
    # AutoGraph would rewrite the instrumentation's own code, and hide the caller's frames.
    patched.autograph_info__ = None  # type: ignore[attr-defined]
    return patched


def wrap(owner: Any, name: str, wrapper: Wrapper) -> None:
    """Wrap a method or a module's function, if this version has it."""
    original = getattr(owner, name, None)
    if original is not None:
        replace(owner, name, _around(original, wrapper))


def replace(owner: Any, name: str, new: Any) -> None:
    if inspect.ismodule(owner):
        old = getattr(owner, name)
        _swaps[id(old)] = (old, new)
    setattr(owner, name, new)


def update_aliases() -> None:
    """Apply the replacements under every other name by which TensorFlow exports them."""
    for module_name, module in list(sys.modules.items()) if _swaps else ():
        if module is not None and module_name.startswith(("tensorflow", "tf_", "keras")):
            for name, value in list(vars(module).items()):
                while id(value) in _swaps:
                    value = _swaps[id(value)][1]
                    setattr(module, name, value)  # Its modules cache what has been looked up.
    _swaps.clear()


@contextlib.contextmanager
def wrapped(owner: Any, name: str, wrapper: Wrapper) -> Iterator[None]:
    """Wrap one attribute for a while."""
    original = getattr(owner, name)
    setattr(owner, name, _around(original, wrapper))
    try:
        yield
    finally:
        setattr(owner, name, original)


def bind(function: Any, *args: Any, **kwargs: Any) -> inspect.BoundArguments:
    """A call's arguments by name, defaults included, to read or change."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound


def overriding(**forced: Any) -> Wrapper:
    """A wrapper that forces those of the arguments that the function has."""

    def call(original: Any, *args: Any, **kwargs: Any) -> Any:
        bound = bind(original, *args, **kwargs)
        bound.arguments.update({k: v for k, v in forced.items() if k in bound.arguments})
        return original(*bound.args, **bound.kwargs)

    return call


def when_imported(name: str, install: Callable[[Any], None]) -> None:
    """Call `install(module)` once it is imported. A name that starts with "." is a suffix."""
    if name in sys.modules:
        install(sys.modules[name])
    else:
        _waiting.append((name, install))


def installers_for(module_name: str) -> list[Callable[[Any], None]]:
    return [
        install
        for name, install in _waiting
        if name == module_name or (name[0] == "." and f".{module_name}".endswith(name))
    ]
