"""Save the script's Python state, and put it back.

The dry run calls input_fn and model_fn more often than a TPU does. A function that counts its
calls, or keeps what it built, must not notice.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import itertools
import sys
import types
from typing import Any, Callable, Iterator

from .config import Config
from .stack import is_own_file

MAX_ITEMS = 10_000  # A larger container is data: it is saved, but its items are not looked into.
_ITERATORS: tuple[type, ...] = (
    itertools.count,
    type(iter([])),
    type(iter(())),
    type(iter(range(0))),
)
_FRAMEWORKS = ("tensorflow", "keras", "tf_keras")


class Snapshot:
    """What the project's modules and `roots` lead to. The objects of libraries are left alone."""

    def __init__(self, config: Config, *roots: Any) -> None:
        self._config, self._roots = config, roots
        self._is_own_file = functools.lru_cache(maxsize=None)(
            lambda path: is_own_file(path, config)
        )
        self._modules = self._own_modules()
        self._restorers: list[Callable[[], None]] = []
        seen: dict[int, Any] = {id(sys.modules): None}  # Imports are never undone.
        todo = [*roots, *map(vars, self._modules.values())]
        while todo:
            value = todo.pop()
            if id(value) not in seen:
                seen[id(value)] = value
                todo += self._save(value)

    def restore(self) -> None:
        # An import is not repeated, so what it registered in other modules would be lost.
        if self._own_modules().keys() <= self._modules.keys():
            for restore in self._restorers:
                restore()

    @contextlib.contextmanager
    def revisited(self) -> Iterator[None]:
        """Go back to the saved state for a while."""
        now = Snapshot(self._config, *self._roots)
        self.restore()
        try:
            yield
        finally:
            now.restore()

    def _own_modules(self) -> dict[str, Any]:
        plain = [item for item in list(sys.modules.items()) if type(item[1]) is types.ModuleType]
        files = ((name, module, vars(module).get("__file__")) for name, module in plain)
        return {name: module for name, module, file in files if file and self._is_own_file(file)}

    def _is_own_class(self, cls: type) -> bool:
        """A subclass of TensorFlow's keeps half of its state in TensorFlow's objects."""
        homes = [str(base.__module__) for base in cls.__mro__]
        return homes[0] in self._modules and not any(h.startswith(_FRAMEWORKS) for h in homes)

    def _save(self, value: Any) -> list[Any]:
        """Save one object, and return those that it refers to."""
        kind = type(value)  # Not isinstance, which makes a lazy object load.
        if kind is types.FunctionType:
            return self._save_function(value)
        if kind is types.MethodType:
            return [value.__self__, value.__func__]
        if kind in (staticmethod, classmethod):
            return [value.__func__]
        if kind is functools.partial:
            return [value.func, value.args, value.keywords]
        if issubclass(kind, type):
            return self._save_class(value) if self._is_own_class(value) else []
        is_own = self._is_own_class(kind)
        found = [kind, getattr(value, "__dict__", None)] if is_own else []
        if is_own or kind.__module__ in ("builtins", "collections"):
            found += self._save_items(value)
        return found

    def _save_items(self, container: Any) -> list[Any]:
        if isinstance(container, dict):
            self._save_names(container, container.__setitem__, container.__delitem__)
            named = container.items() if len(container) <= MAX_ITEMS else ()
            return [item for key, item in named if key != "__builtins__"]
        if not isinstance(container, (list, set, collections.deque, tuple)):
            return []
        items = list(container)
        if not isinstance(container, tuple):
            self._restorers.append(functools.partial(_refill, container, items))
        return items if len(items) <= MAX_ITEMS else []

    def _save_class(self, cls: type) -> list[Any]:
        self._save_names(
            vars(cls), functools.partial(setattr, cls), functools.partial(delattr, cls)
        )
        return [*cls.__bases__, *vars(cls).values()]

    def _save_function(self, function: Any) -> list[Any]:
        cells = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # Not assigned yet.
                cells.append((cell, cell.cell_contents))
        contents = [content for _, content in cells]
        if not self._is_own_file(function.__code__.co_filename):
            return [*filter(callable, contents)]  # A decorator's wrapper.
        for cell, content in cells:
            self._restorers.append(functools.partial(_refill_cell, cell, _detached(content)))
        return [*contents, function.__defaults__, function.__kwdefaults__, vars(function)]

    def _save_names(self, names: Any, put: Any, remove: Any) -> None:
        saved = {name: _detached(value) for name, value in list(names.items())}

        def restore() -> None:
            for name in names.keys() - saved.keys():
                remove(name)
            for name, value in saved.items():
                if name not in names or names[name] is not value:
                    put(name, _detached(value))

        self._restorers.append(restore)


def _detached(value: Any) -> Any:
    """An iterator cannot go back, so a copy of it takes its place."""
    return copy.copy(value) if type(value) in _ITERATORS else value


def _refill_cell(cell: Any, content: Any) -> None:
    cell.cell_contents = _detached(content)


def _refill(container: Any, items: list[Any]) -> None:
    if len(container) != len(items) or any(a is not b for a, b in zip(container, items)):
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(items)
