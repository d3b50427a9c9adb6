"""Looks names up in one TensorFlow's inventory, as write_inventory.py stored it.

A place is spelled `MODULE:attribute.path`. A key identifies an object within one inventory.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict, deque
from pathlib import Path
from typing import Any, Dict

Entry = Dict[str, Any]
Table = Dict[str, Entry]

TARGETS = ("estimator", "keras")
PUBLIC_MODULE = re.compile(r"\._?api\.|^tensorflow(\.compat\.v1)?$|^tensorflow\.summary$")
NOT_PUBLIC = {
    "compat.v1",
    "compat.v2",
    "raw_ops",
    "contrib",
    "estimator.contrib",
    "lite.toco",
    "lite.experimental.examples",
    "python",
    "core",
    "compiler",
    "tools",
}
FUTURE = {"absolute_import", "division", "print_function", "unicode_literals"}


def spell(place: str, attribute: str) -> str:
    return place + attribute if place.endswith(":") else f"{place}.{attribute}"


def parents(name: str) -> list[str]:
    """`name` and each dotted prefix of it, longest first."""
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def merged(on_estimator: Entry, on_keras: Entry) -> Entry:
    return dict(on_estimator) if on_estimator == on_keras else {**on_estimator, "keras": on_keras}


class Inventory:
    def __init__(self, file: Path) -> None:
        facts = json.loads(file.read_text())
        self.objects: dict[str, Entry] = facts["objects"]
        self.importable: dict[str, str] = {**facts["importable"], "tf": facts["public"]}
        self.public_names: dict[str, list[str]] = defaultdict(list)
        self.definitions: dict[str, list[str]] = defaultdict(list)
        self._index_public_names()
        for module, key in facts["importable"].items():
            for name, member in self.members(key).items():
                if self.objects[member].get("origin") == module:
                    self.definitions[name].append(module)

    def _index_public_names(self) -> None:
        pending = deque([("", self.importable["tf"])])
        while pending:
            prefix, module = pending.popleft()
            for name, key in self.members(module).items():
                if name.startswith("_") or prefix + name in NOT_PUBLIC:
                    continue
                if not self.is_module(key):
                    self.public_names[key].append(prefix + name)
                elif PUBLIC_MODULE.search(self.objects[key]["module"]) and prefix.count(".") < 4:
                    pending.append((f"{prefix}{name}.", key))

    def is_module(self, key: str) -> bool:
        return "module" in self.objects[key]

    def members(self, key: str) -> dict[str, str]:
        found = self.objects[key].get("members", {})
        return {name: member for name, member in found.items() if name not in FUTURE}

    def find(self, place: str) -> str | None:
        """The object at `place`; for an attribute of a class, the class."""
        module, _, path = place.partition(":")
        key = self.importable.get(module)
        for name in filter(None, path.split(".")):
            if key is None or not self.is_module(key):
                break
            key = self.objects[key]["members"].get(name)
        return key

    def find_dotted(self, name: str) -> str | None:
        for module in parents(name):
            if module in self.importable:
                return self.find(f"{module}:{name[len(module) + 1 :]}")
        return None

    def parameters(self, place: str) -> list[str] | None:
        key = self.find(place)
        return self.objects[key].get("parameters") if key else None
