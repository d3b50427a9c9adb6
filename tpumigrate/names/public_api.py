"""TensorFlow's public names: which versions have them, and where the versions disagree.

`data/public_api.json` is written by `scripts/public_api_table.py`, which explains its letters.
"""

import ast
from functools import cache
from typing import Any

from tpumigrate.config.settings import Target, Version
from tpumigrate.names import tables
from tpumigrate.names.spelling import V1, compat_version, is_within, without_compat

_V1_LETTER = {"estimator": "e", "keras": "k"}
_IMPORTABLE_LETTER = {"estimator": "i", "keras": "j"}


def _entry(name: str) -> dict[str, Any]:
    return tables.load("public_api").get(name.removeprefix("tensorflow."), {})


def _letters(name: str) -> str:
    return "m" if name == "tensorflow" else _entry(name).get("in", "")


def is_listed(name: str) -> bool:
    return bool(_entry(name))


@cache
def _member(name: str) -> str:
    """The name cut after its first part that is not a module."""
    parts = without_compat(name).split(".")
    length = 1
    while length < len(parts) and "m" in _letters(".".join(parts[:length])):
        length += 1
    return ".".join(parts[:length])


def is_public(name: str) -> bool:
    """Whether the name starts inside the public API of some version."""
    return is_within(name, "tensorflow") and is_listed(".".join(_member(name).split(".")[:2]))


@cache
def exists(name: str, target: Target, *, v1: bool) -> bool:
    letter = _V1_LETTER[target]
    member = _member(name)
    return member == "tensorflow" or (letter if v1 else letter.upper()) in _letters(member)


def existed_in_tf1(name: str) -> bool:
    return "1" in _letters(_member(name))


def as_import(to: str, target: Target) -> str:
    """`tf:keras.layers` as `tensorflow.compat.v1.keras:layers`, if that module can be imported."""
    if not to.startswith("tf:") or to == "tf:":
        return to
    parent, _, member = to.replace(":", ".").rpartition(".")
    importable = parent == "tf" or _IMPORTABLE_LETTER[target] in _letters(parent[len("tf.") :])
    return f"{V1}{parent.removeprefix('tf')}:{member}" if importable else to


def is_same_in_both(name: str) -> bool:
    return "s" in _letters(_member(name))


@cache
def version_of_name(name: str) -> Version | None:
    """The only version under which this spelling resolves, if there is just one."""
    if is_within(name, "tensorflow.contrib"):
        return "tf1"
    letters = set(_letters(_member(name)))
    if compat_version(name) == "v1":
        return None  # even a name added in 2.x may be used with v2 behaviour off
    if compat_version(name):
        return "tf2" if letters & set("eEkK") and not letters & set("10") else None
    in_tf1, in_tf2 = "1" in letters, bool(letters & set("0EK"))
    return None if in_tf1 == in_tf2 else "tf1" if in_tf1 else "tf2"


def version_of_keyword(function: str, keyword: str) -> Version | None:
    entry = {} if compat_version(function) else _entry(function)
    if keyword in entry.get("tf1_keywords", ()):
        return "tf1"
    return "tf2" if keyword in entry.get("tf2_keywords", ()) else None


def means_the_same(name: str, call: ast.Call | None) -> bool:
    """Whether this use does the same on TensorFlow 1 and 2."""
    entry = {} if compat_version(name) else _entry(_member(name))
    if "shared_positions" not in entry:
        return "d" not in entry.get("in", "")
    if call is None or any(isinstance(passed, ast.Starred) for passed in call.args):
        return False
    return len(call.args) <= entry["shared_positions"]
