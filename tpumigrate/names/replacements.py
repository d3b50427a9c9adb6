"""Where a contrib, private or Estimator name went, or why it has no replacement."""

from functools import cache
from typing import Any, NamedTuple

from tpumigrate.config.settings import Target
from tpumigrate.names import public_api, tables
from tpumigrate.names.misplaced import find_misplaced
from tpumigrate.names.spelling import (
    behind_shim,
    is_from_the_top,
    is_tensorflow,
    is_within,
    short,
    support_name,
    without_compat,
)

_UNKNOWN = "TensorFlow 2 has no such name, and no replacement is known. Copy its code or drop it."


class Replacement(NamedTuple):
    """What the name tables say about a name that the target TensorFlow lacks."""

    name: str
    """The leading part of the looked-up name that is replaced."""
    attributes: int = 0
    """How many attributes follow `name` in the looked-up name."""
    to: str | None = None
    """`module:attribute.path`, where the module `tf` is `tensorflow.compat.v1`.

    None if there is no replacement.
    """
    is_module: bool = False
    whole: bool = False
    """`name` is a module, and the module `to` has each of its members under the same name."""
    needs: tuple[str, ...] = ()
    """Support modules that must be imported for the replacement to work."""
    advice: str = _UNKNOWN
    """What to do if there is no replacement."""
    note: str | None = None
    """How the replacement differs from the original."""
    renamed: tuple[tuple[str, str], ...] = ()
    """Keyword arguments that the replacement renames, as (old, new)."""
    dropped: tuple[str, ...] = ()
    """Keyword arguments that the replacement does not accept."""
    shared_positions: int | None = None
    """How many leading positional arguments keep their meaning; None if all do."""
    meant: str | None = None
    """The real name, if `name` looks for it in a module that never had it."""

    def attributes_of(self, looked_up: str) -> list[str]:
        """The parts of the looked-up name that follow `name`."""
        parts = looked_up.split(".")
        return parts[len(parts) - self.attributes :]


@cache
def _entries(target: Target) -> dict[str, dict[str, Any]]:
    merged = tables.load("private") | tables.load("contrib")
    entries = {name: entry.get(target, entry) for name, entry in merged.items()}
    if target == "keras":
        entries |= tables.load("estimator")
    return entries


def extend(to: str, attributes: list[str]) -> str:
    """Append attributes to a `module:attribute.path`."""
    module, _, path = to.partition(":")
    return f"{module}:{'.'.join(filter(None, [path, *attributes]))}"


def dotted(to: str) -> str:
    """`module.attribute.path` for `module:attribute.path`."""
    return to.replace(":", ".").removesuffix(".")


@cache
def replacement_for(name: str, target: Target) -> Replacement | None:
    """Look up a dotted name. None if the target has it, or it is not TensorFlow's."""
    if not is_tensorflow(name):
        return None
    replacement = _misplaced(without_compat(name), target) or _look_up(without_compat(name), target)
    if replacement and replacement.meant:
        return replacement
    if replacement is None or replacement.to is None or target != "keras":
        return replacement
    # A contrib name may have moved into Estimator, which this target lacks in turn.
    moved = dotted(replacement.to)
    onward = _look_up("tensorflow" + moved[2:] if is_within(moved, "tf") else moved, target)
    if onward is None:
        return replacement
    rest = moved.split(".")[len(onward.name.split(".")) :]
    return replacement._replace(
        to=onward.to and extend(onward.to, rest),
        whole=replacement.whole and onward.whole,
        needs=replacement.needs + onward.needs,
        advice=onward.advice,
        note=replacement.note or onward.note,
    )


@cache
def moves_to_missing_name(name: str, target: Target) -> bool:
    """Whether its module moves into the public API, which lacks it, as it does private helpers."""
    found = replacement_for(name, target)
    if not (found and found.to and is_from_the_top(found.to)):
        return False
    top, _, path = extend(found.to, found.attributes_of(name)).partition(":")
    return bool(path) and not public_api.exists(f"tensorflow.{path}", target, v1=top == "tf")


def _misplaced(name: str, target: Target) -> Replacement | None:
    """For `tf.estimator.tpu.CrossShardOptimizer`, what stands for `tf.tpu.CrossShardOptimizer`."""
    if not public_api.is_unknown(name):
        return None
    member, listed = public_api.member_of(name), _entries("estimator")
    if member in listed or member in _entries(target):
        return None
    found = find_misplaced(name)
    if found is None:
        return None
    written, meant = found
    moved = replacement_for(meant, target) or Replacement(meant, to=f"tf:{short(meant)[3:]}")
    attributes = name.count(".") - written.count(".")
    return moved._replace(name=written, attributes=attributes, meant=meant)


def _look_up(name: str, target: Target) -> Replacement | None:
    entries = _entries(target)
    parts = name.split(".")
    # The longest listed prefix decides.
    length = next((n for n in range(len(parts), 0, -1) if ".".join(parts[:n]) in entries), 0)
    if not length:
        return None
    matched, rest = ".".join(parts[:length]), parts[length:]
    entry = entries[matched]
    if entry.get("kept"):
        return None
    replacement = Replacement(
        matched,
        attributes=len(rest),
        to=entry.get("to"),
        is_module=entry.get("module", False),
        whole=entry.get("whole", False),
        needs=tuple(entry.get("needs", ())),
        advice=entry.get("advice") or _inherited_advice(parts[:length], target),
        note=entry.get("note"),
        renamed=tuple(entry.get("renamed", {}).items()),
        dropped=tuple(entry.get("dropped", ())),
        shared_positions=entry.get("shared_positions"),
    )
    if not (replacement.is_module and rest):
        return replacement
    member = replacement._replace(
        name=f"{matched}.{rest[0]}", attributes=len(rest) - 1, whole=False
    )
    to = extend(replacement.to, rest[:1]) if replacement.to and replacement.whole else None
    return member._replace(is_module=False, to=to)


def _inherited_advice(parts: list[str], target: Target) -> str:
    """The advice of the nearest enclosing module that has any."""
    entries = _entries(target)
    above = (entries.get(".".join(parts[:n]), {}) for n in range(len(parts), 0, -1))
    return next((entry["advice"] for entry in above if "advice" in entry), _UNKNOWN)


@cache
def _members(target: Target) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for name in _entries(target):
        module, _, member = name.rpartition(".")
        members.setdefault(module, []).append(member)
    return members


def members_of(module: str, target: Target) -> list[str]:
    """The members of a module that the tables list."""
    return _members(target).get(without_compat(module), [])


def listed_modules(target: Target) -> list[str]:
    """The modules of which the tables list any member."""
    return sorted(_members(target))


def replacements_with_dropped_keywords(target: Target) -> list[Replacement]:
    names = (name for name, entry in _entries(target).items() if "dropped" in entry)
    return [found for name in names if (found := replacement_for(name, target))]


def module_has(module: str, member: str) -> bool:
    """Whether `from module import *` is known to bind this name."""
    name = f"{without_compat(module)}.{member}"
    return name in _entries("estimator") or public_api.is_listed(name)


def is_known_module(name: str, target: Target) -> bool:
    return bool(_entries(target).get(name, {}).get("module"))


def _public_estimator_name(name: str) -> Replacement | None:
    """For a private alias that 2.15 still has, such as `python.tpu.tpu_estimator.TPUEstimator`."""
    found = _look_up(name, "keras") if name.startswith("tensorflow.python.tpu.") else None
    return found if found and (found.to or "").startswith("tf:estimator.") else None


@cache
def api_name(name: str) -> str:
    """The name by which rules match an API, the same before and after it is migrated.

    It is the short spelling on TensorFlow 2.15, such as `tf.estimator.tpu.RunConfig`.
    """
    if in_support := support_name(name):
        name = behind_shim(in_support.partition(".")[2]) or in_support
    if not is_tensorflow(name):
        return name
    replacement = replacement_for(name, "estimator") or _public_estimator_name(name)
    if replacement is None or replacement.to is None:
        return short(without_compat(name))
    return short(dotted(extend(replacement.to, replacement.attributes_of(name))))
