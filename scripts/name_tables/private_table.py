"""What became of TensorFlow 1.15's private modules, and of public names that a target lacks."""

from __future__ import annotations

import re
from typing import Any

from inventory import TARGETS, Entry, Table, merged, parents, spell
from successors import STALE_KERAS, Versions, last

PRIVATE = re.compile(r"tensorflow\.(?!contrib|compat)|tensorflow_estimator")
ROOT = "tensorflow.python"
KEPT: Entry = {"kept": True}


class PrivateTable:
    def __init__(self, versions: Versions, overrides: dict[str, Any]) -> None:
        self.versions = versions
        self.tf1 = versions.tf1
        self.rules = overrides

    def advice(self, name: str) -> Entry:
        return {"advice": next(filter(None, map(self.rules["advice"].get, parents(name))), "")}

    def home(self, target: str, module: str) -> str | None:
        """Where the module is on the target, as a place."""
        homes = [self.rules["module_replacements"].get(module), f"{module}:"]
        for old, new in self.rules["moved_packages"].items():
            if old in parents(module):
                homes.append(f"{new}{module[len(old) :]}:")
        return next((home for home in homes if home and self.versions.has(target, home)), None)

    def module(self, target: str, name: str) -> Entry:
        home = self.home(target, name)
        if home is None:
            return {"module": True, **self.advice(name)}
        return {"module": True, **(KEPT if home == f"{name}:" else {"to": home})}

    def attribute(self, target: str, module: str, name: str, key: str) -> Entry:
        given = self.rules["to"].get(f"{module}.{name}")
        if given:
            return {"to": given}
        home = self.home(target, module)
        public = self.versions.public_successor(target, key, name)
        if public and self.is_look_alike(target, key, f"{module}:{name}", public):
            return {"to": public}
        if home and self.versions.has(target, spell(home, name)):
            if home == f"{module}:":
                return KEPT
            return {"to": public if public and "estimator" in home else spell(home, name)}
        place = self.versions.successor(target, key, name)
        return {"to": place} if place else self.advice(f"{module}.{name}")

    def is_look_alike(self, target: str, key: str, private: str, public: str) -> bool:
        """Whether the private name is now a frozen copy of what the public name gives."""
        inventory = self.versions.inventory(target, private)
        found = inventory.find(private)
        if found is None or found == inventory.find(public):
            return False
        return bool(inventory.objects[found].get("origin", "").startswith(STALE_KERAS))

    def is_own(self, module: str, name: str, key: str) -> bool:
        """Whether a name is TensorFlow's, and neither a module nor generated plumbing."""
        origin = self.tf1.objects[key].get("origin")
        if self.tf1.is_module(key) or re.search(self.rules["plumbing"], f"{module}.{name}"):
            return False
        return origin is None or origin.startswith("tensorflow")

    def public_names(self) -> Table:
        """Public names, and whole public modules, that tensorflow.compat.v1 lacks."""
        table: Table = {}
        for key, names in self.tf1.public_names.items():
            for name in names:
                if name.startswith("estimator.") and self.versions.has("estimator", f"tf:{name}"):
                    continue
                entries = [self.public_name(target, name, key) for target in TARGETS]
                if entries != [KEPT, KEPT]:
                    table[f"tensorflow.{name}"] = merged(*entries)
        return table

    def public_name(self, target: str, name: str, key: str) -> Entry:
        if self.versions.has(target, f"tf:{name}"):
            return KEPT
        place = self.rules["to"].get(f"tensorflow.{name}")
        place = place or self.versions.successor(target, key, last(name))
        return (
            {"to": place}
            if place and not place.startswith(STALE_KERAS)
            else self.advice(f"tensorflow.{name}")
        )

    def modules_of_the_root(self) -> Table:
        """`from tensorflow.python import math_ops` worked, because that package imported it."""
        table: Table = {}
        for name, key in self.tf1.members(self.tf1.importable[ROOT]).items():
            home = self.tf1.objects[key].get("module", "")
            if f"{ROOT}.{name}" in self.tf1.importable or not home.startswith(ROOT):
                continue
            if all(self.versions.has(target, f"{home}:") for target in TARGETS):
                table[f"{ROOT}.{name}"] = {"module": True, "whole": True, "to": f"{home}:"}
        return table

    def build(self) -> Table:
        table = self.public_names()
        inventories = (self.tf1, self.versions.estimator, self.versions.keras)
        modules = {name for each in inventories for name in each.importable if PRIVATE.match(name)}
        for module in sorted({parent for name in modules for parent in parents(name)[:-1]}):
            entries = [self.module(target, module) for target in TARGETS]
            table[module] = merged(*entries)
            key = self.tf1.importable.get(module)
            for name, member in self.tf1.members(key).items() if key else []:
                if self.is_own(module, name, member):
                    found = [self.attribute(target, module, name, member) for target in TARGETS]
                    if any(map(says_more, found, entries)):
                        table.setdefault(f"{module}.{name}", merged(*found))
        table.update(self.modules_of_the_root())
        for name, place in self.rules["whole"].items():
            table = {key: entry for key, entry in table.items() if name not in parents(key)}
            table[name] = {"module": True, "whole": True, "to": place}
        table["tensorflow_estimator"] = {"module": True, **KEPT}
        for name, place in self.rules["to"].items():
            table.setdefault(name, {"to": place})
        for name, place in self.rules["keras_to"].items():
            table[name] = {**table.get(name, KEPT), "keras": {"to": place}}
        for name, note in self.rules["notes"].items():
            table[name]["note"] = note
        for name, note in self.rules["keras_notes"].items():
            table[name]["keras"]["note"] = note
        return table


def says_more(attribute: Entry, module: Entry) -> bool:
    """Whether an attribute needs an entry of its own, beside its module's."""
    if "advice" in module:
        return attribute.get("advice") != module["advice"]
    return attribute != KEPT
