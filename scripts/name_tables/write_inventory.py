"""Write an inventory of every module and name in the TensorFlow that runs this file, as JSON.

    PYTHON write_inventory.py OUTPUT

Objects are keyed by identity, so two names with one key are the same object.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

PACKAGES = ("tensorflow", "tensorflow_estimator", "tf_slim")
# Generated API folders are reached by attribute; the rest are programs, not libraries.
NOT_IMPORTED = re.compile(
    r"\._api\b|\.api\._v|_test$|testing_utils|\.include\.|pip_package|\.lib\w+_(cc|framework)"
)
LISTED_PACKAGES = ("tensorflow", "tf_slim", "keras", "tf_keras")


def source_modules(package: str) -> Iterator[str]:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        return
    root = Path(spec.origin).parent
    # TensorFlow 1.15 keeps its files in tensorflow_core.
    if root.with_name(f"{package}_core").exists():
        root = root.with_name(f"{package}_core")
    for path in sorted(root.rglob("*")):
        if path.suffix == ".py" or (path.suffix == ".so" and path.name.startswith("_pywrap")):
            parts = path.relative_to(root).with_suffix("").parts
            name = ".".join([package, *(part for part in parts if part != "__init__")])
            if not NOT_IMPORTED.search(name):
                yield name


def loaded(value: Any) -> Any:
    """The module behind a lazy loader."""
    if not type(value).__name__.endswith("LazyLoader"):
        return value
    hasattr(value, "anything")
    return value._load()


def parameters(value: Any) -> list[str] | None:
    """Parameters as `name`, `name=default`, `*` or `**`."""
    try:
        if inspect.isclass(value):
            value = value.__new__ if value.__init__ is object.__init__ else value.__init__
        found = list(inspect.signature(value).parameters.values())
    except (TypeError, ValueError, AttributeError):
        return None
    spelled = []
    for each in found:
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            spelled.append("*" if each.kind == each.VAR_POSITIONAL else "**")
        elif each.default is each.empty:
            spelled.append(each.name)
        else:
            plain = isinstance(each.default, (int, float, str, type(None)))
            spelled.append(f"{each.name}={each.default if plain else '...'}")
    return [name for name in spelled if name not in ("self", "cls", "_cls")]


def name_of(module_name: object) -> str:
    return str(module_name).replace("tensorflow_core", "tensorflow")


class Collector:
    def __init__(self) -> None:
        self.objects: dict[str, dict[str, Any]] = {}
        # Held so that no identity is used twice.
        self.alive: list[Any] = []

    def add(self, value: Any) -> str:
        key = str(id(value))
        if key in self.objects:
            return key
        self.alive.append(value)
        facts: dict[str, Any] = self.objects.setdefault(key, {})
        if isinstance(value, ModuleType):
            facts.update(module=name_of(value.__name__), members={})
            if value.__name__.startswith(LISTED_PACKAGES):
                self.add_members(value, facts["members"])
        elif callable(value):
            facts["origin"] = name_of(getattr(value, "__module__", None))
            facts["parameters"] = parameters(value)
        elif isinstance(value, (int, float, str, bytes, tuple, type(None))):
            facts["constant"] = True
        return key

    def add_members(self, module: ModuleType, members: dict[str, str]) -> None:
        for name in dir(module):
            if not name.startswith("__"):
                with contextlib.suppress(Exception):
                    members[name] = self.add(loaded(getattr(module, name)))


def main() -> None:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    if importlib.util.find_spec("tf_keras"):
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)
    names = [name for package in PACKAGES for name in source_modules(package)]
    collector = Collector()
    public = collector.add(importlib.import_module("tensorflow.compat.v1"))
    modules = {}
    for name in names:
        with contextlib.suppress(Exception, SystemExit):
            modules[name] = importlib.import_module(name)
    importable = {name: collector.add(module) for name, module in modules.items()}
    inventory = {"public": public, "importable": importable, "objects": collector.objects}
    Path(sys.argv[1]).write_text(json.dumps(inventory))


if __name__ == "__main__":
    main()
