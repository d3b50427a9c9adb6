"""TensorFlow's public names: which versions have them, and where the versions disagree.

`data/public_api.json` gives each name a string of one-letter flags. The script that writes it,
`scripts/public_api_table.py`, explains them.
"""

import ast
from collections.abc import Mapping
from functools import cache
from typing import Any

from tpumigrate.config.settings import Target, Version
from tpumigrate.names import tables
from tpumigrate.names.spelling import V1, compat_version, is_from_the_top, is_within, without_compat

_IN_TF1, _IN_TF1_PREVIEW_OF_V2 = "1", "0"
_IN_COMPAT_V1 = {"estimator": "e", "keras": "k"}
_IN_V2 = {"estimator": "E", "keras": "K"}
_ONLY_IN_KERAS_3, _ONLY_IN_KERAS_2 = "3", "x"
_IMPORTABLE = {"estimator": "i", "keras": "j"}
_MODULE, _SAME_OBJECT, _DIFFERENT_BEHAVIOUR = "m", "s", "d"
_ON_TF1 = {_IN_TF1, _IN_TF1_PREVIEW_OF_V2}
_ON_TF2 = {*_IN_COMPAT_V1.values(), *_IN_V2.values()}


@cache
def _entry(name: str) -> dict[str, Any]:
    return tables.load("public_api").get(name.removeprefix("tensorflow."), {})


def _flags(name: str) -> str:
    return _MODULE if name == "tensorflow" else _entry(name).get("in", "")


def is_listed(name: str) -> bool:
    """Whether exactly this name is public in some version."""
    return bool(_entry(name))


@cache
def member_of(name: str) -> str:
    """The module member that a name starts with: `tf.data.Dataset` for `tf.data.Dataset.zip`."""
    parts = without_compat(name).split(".")
    length = 1
    while length < len(parts) and _MODULE in _flags(".".join(parts[:length])):
        length += 1
    return ".".join(parts[:length])


def is_public(name: str) -> bool:
    """Whether the name starts inside the public API of some version."""
    return is_within(name, "tensorflow") and is_listed(".".join(member_of(name).split(".")[:2]))


@cache
def exists(name: str, target: Target, *, v1: bool) -> bool:
    """Whether the target has the name, in `compat.v1` or else in its v2 API."""
    member = member_of(name)
    return member == "tensorflow" or (_IN_COMPAT_V1 if v1 else _IN_V2)[target] in _flags(member)


def existed_in_tf1(name: str) -> bool:
    return _IN_TF1 in _flags(member_of(name))


@cache
def is_only_in_keras_2(name: str) -> bool:
    return _ONLY_IN_KERAS_2 in _flags(member_of(name))


def is_only_in_keras_3(name: str) -> bool:
    return _ONLY_IN_KERAS_3 in _flags(member_of(name))


def is_module(name: str) -> bool:
    return _MODULE in _flags(name)


def is_unknown(name: str) -> bool:
    """Whether the name asks a public module for a member that no listed version gives it."""
    member = member_of(name)
    return is_within(member, "tensorflow") and not _flags(member)


@cache
def _by_last_part() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, entry in tables.load("public_api").items():
        is_member = {_MODULE, _ONLY_IN_KERAS_3}.isdisjoint(entry["in"])
        if is_member and not name.startswith(("raw_ops.", "__")):
            found.setdefault(name.rpartition(".")[2], []).append(f"tensorflow.{name}")
    return found


def named(last_part: str) -> list[str]:
    """The public functions, classes and constants of this name, in any module and version."""
    return _by_last_part().get(last_part, [])


def as_import(to: str, target: Target) -> str:
    """`tf:keras.layers` as `tensorflow.compat.v1.keras:layers`, if that module can be imported."""
    top, _, path = to.partition(":")
    if not (is_from_the_top(to) and path):
        return to
    parent, _, member = path.rpartition(".")
    if parent and _IMPORTABLE[target] not in _flags(parent):
        return to
    return f"{V1 if top == 'tf' else top}{parent and '.'}{parent}:{member}"


def is_same_in_both(name: str) -> bool:
    """Whether `compat.v1` and the v2 API export the same object under this name."""
    return _SAME_OBJECT in _flags(member_of(name))


@cache
def version_of_name(name: str) -> Version | None:
    """The only version under which this spelling resolves, if there is just one."""
    if is_within(name, "tensorflow.contrib"):
        return "tf1"
    flags = set(_flags(member_of(name)))
    if compat_version(name) == "v1":
        return None  # even a name added in 2.x may be used with v2 behaviour off
    if compat_version(name):
        return "tf2" if flags & _ON_TF2 and not flags & _ON_TF1 else None
    in_tf1 = _IN_TF1 in flags
    in_tf2 = bool(flags & {_IN_TF1_PREVIEW_OF_V2, _ONLY_IN_KERAS_3, *_IN_V2.values()})
    return None if in_tf1 == in_tf2 else "tf1" if in_tf1 else "tf2"


@cache
def changed_keywords(function: str) -> Mapping[str, Version]:
    """The keyword arguments that a function accepts in only one version, with that version."""
    entry = {} if compat_version(function) else _entry(function)
    versions: tuple[Version, ...] = ("tf2", "tf1")
    return {name: each for each in versions for name in entry.get(f"{each}_keywords", ())}


def version_of_keyword(function: str, keyword: str) -> Version | None:
    return changed_keywords(function).get(keyword)


def means_the_same(name: str, call: ast.Call | None) -> bool:
    """Whether a name, or this call of it, behaves the same on TensorFlow 1 and 2."""
    entry = {} if compat_version(name) else _entry(member_of(name))
    if "shared_positions" not in entry:
        return _DIFFERENT_BEHAVIOUR not in entry.get("in", "")
    if call is None or any(isinstance(passed, ast.Starred) for passed in call.args):
        return False
    return len(call.args) <= entry["shared_positions"]
