"""Spells settings as the command line takes them."""

from collections.abc import Iterator, Mapping
from typing import Any


def as_flags(flags: Mapping[str, Any]) -> Iterator[str]:
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield from (
                f"--{flag}",
                ",".join(value) if isinstance(value, tuple | list) else str(value),
            )
