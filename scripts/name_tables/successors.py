"""Where an object of TensorFlow 1.15's core is found on the targets."""

from __future__ import annotations

import re
from dataclasses import dataclass

from arguments import differences
from inventory import Inventory

ESTIMATOR = ("tf:estimator", "tensorflow_estimator")
# Still shipped, but frozen: its classes do not mix with tf.keras.
STALE_KERAS = "tensorflow.python.keras"


@dataclass
class Versions:
    tf1: Inventory
    estimator: Inventory
    keras: Inventory

    def inventory(self, target: str, place: str) -> Inventory:
        """The inventory to look in. Estimator's names are looked up on 2.15 for both targets."""
        return (
            self.estimator if target == "estimator" or place.startswith(ESTIMATOR) else self.keras
        )

    def has(self, target: str, place: str) -> bool:
        return self.inventory(target, place).find(place) is not None

    def public_successor(self, target: str, key: str, name: str) -> str | None:
        # Equal numbers and strings are often one object by accident.
        accidental = self.tf1.objects[key].get("constant")
        names = [
            each
            for each in self.tf1.public_names.get(key, [])
            if self.has(target, f"tf:{each}") and not (accidental and last(each) != name)
        ]
        return best_spelling(names, name)

    def private_successor(self, target: str, key: str, name: str) -> str | None:
        origin = self.tf1.objects[key].get("origin", "")
        if not origin.startswith(("tensorflow.", "tensorflow_estimator.")) or ".contrib" in origin:
            return None
        inventory = self.inventory(target, origin)
        defined = (
            self.tf1.members(self.tf1.importable[origin]) if origin in self.tf1.importable else {}
        )
        names = [each for each in (name, *defined) if defined.get(each) == key]
        if not names:
            return None
        name = names[0]
        if inventory.find(f"{origin}:{name}"):
            return self.made_public(target, f"{origin}:{name}")
        moved = [
            f"{module}:{name}"
            for module in inventory.definitions.get(name, [])
            if self.tf1.find(f"{module}:{name}") is None
            and module.startswith(STALE_KERAS) == origin.startswith(STALE_KERAS)
            and module.split(".")[0] == origin.split(".")[0]
            and (is_distinctive(name) or module.split(".")[:3] == origin.split(".")[:3])
            and not re.search("numpy_ops|pywrap|_test", module)
            and not differences(
                self.tf1.objects[key]["parameters"], inventory.parameters(f"{module}:{name}")
            )
        ]
        return self.made_public(target, moved[0]) if len(moved) == 1 else None

    def successor(self, target: str, key: str, name: str) -> str | None:
        return self.public_successor(target, key, name) or self.private_successor(target, key, name)

    def made_public(self, target: str, place: str) -> str:
        """The public spelling of `place`, if it has one on both targets."""
        inventory = self.inventory(target, place)
        names = [
            name
            for name in inventory.public_names.get(inventory.find(place) or "", [])
            if self.has("estimator", f"tf:{name}") and self.has("keras", f"tf:{name}")
        ]
        return best_spelling(names, place.partition(":")[2]) or place


def last(name: str) -> str:
    return name.rpartition(".")[2]


def is_distinctive(name: str) -> bool:
    """A name of one word, such as `register`, turns up again by chance."""
    return bool(re.search("[a-z][_A-Z]", name))


def best_spelling(names: list[str], wanted: str) -> str | None:
    def rank(name: str) -> tuple[bool, bool, bool, int, str]:
        return last(name) != wanted, "keras" in name, "experimental" in name, name.count("."), name

    return f"tf:{min(names, key=rank)}" if names else None
