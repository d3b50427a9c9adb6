"""How a call that fitted a function on TensorFlow 1.15 could fail or differ on its replacement."""

from __future__ import annotations

from inventory import Entry


def defaults(parameters: list[str]) -> dict[str, str | None]:
    split = (each.partition("=") for each in parameters if not each.startswith("*"))
    return {name: default if equals else None for name, equals, default in split}


def differences(
    before: list[str] | None, after: list[str] | None, renames: dict[str, str] | None = None
) -> Entry:
    """The keys `renamed`, `dropped`, `shared_positions` and `note` of a table entry."""
    if before is None or after is None or "*" in before + after:
        return {}
    old, new = defaults(before), defaults(after)
    renamed = {a: b for a, b in (renames or {}).items() if a in old and a not in new and b in new}
    old = {renamed.get(name, name): default for name, default in old.items()}
    remarks = [
        f"`{name}` now defaults to {new[name]}, not {default}."
        for name, default in old.items()
        if default is not None and new.get(name) not in (default, None, "...")
    ]
    remarks += [
        f"`{name}` must now be given."
        for name, default in new.items()
        if default is None and old.get(name, "") is not None
    ]
    dropped = [name for name in old if name not in new and "**" not in after]
    found: Entry = {"renamed": renamed, "dropped": dropped, "note": " ".join(remarks)}
    found = {key: value for key, value in found.items() if value}
    moved = [place for place, name in enumerate(old) if name not in list(new)[place : place + 1]]
    return {**found, "shared_positions": moved[0]} if moved else found
