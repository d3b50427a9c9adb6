"""The plan that the runner hands to the probe, and the events that go back, as lines of JSON."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import dataclass
from typing import Any, Iterable, Tuple

from .mirror import is_inside

PLAN_VARIABLE = "TPUMIGRATE_SMOKE_PLAN"
TOLERANCE = 1e-5
Place = Tuple[str, int]


@dataclass
class Plan:
    # cpu: run on the stand-in. graph: build for a pretend TPU. xla: compile a strategy's steps.
    # parity: run on one core, pinned, and keep the variables.
    mode: str
    scratch: str
    root: str  # The real project folder.
    words: list[str]  # The script, or -m and a module; then the arguments.
    steps: int


class ScriptEnded(BaseException):
    """Enough has run. Not an Exception, so that retry loops let it through."""


plan = Plan("", "", "", [], 0)
_events: list[int] = []


def start() -> None:
    vars(plan).update(json.loads(os.environ[PLAN_VARIABLE]))
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    _events.append(os.open(os.path.join(plan.scratch, "events"), flags, 0o600))


def emit(event: str, **facts: Any) -> None:
    os.write(_events[0], (json.dumps({"event": event, **facts}) + "\n").encode())


def note(text: str) -> None:
    emit("note", text=text)


def is_users(filename: str, scratch: str | None = None) -> bool:
    """Whether a source file is the user's: in the copy, and not an installed package."""
    view = os.path.join(scratch or plan.scratch, "view")
    if filename.startswith("<"):
        return False
    return is_inside(os.path.abspath(filename), view) and "-packages/" not in filename


def is_support(filename: str) -> bool:
    return "/tpu_support/" in filename


def users_only(places: Iterable[Place]) -> list[Place]:
    return [(os.path.abspath(filename), line) for filename, line in places if is_users(filename)]


def stack() -> list[Place]:
    """The running frames, innermost first."""
    places = []
    frame: Any = sys._getframe(1)
    while frame:
        places.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return places


def held_back(kind: str, what: str) -> None:
    """List something that was kept from happening, unless a library did it while importing."""
    places = stack()
    for filename, _ in places:
        if is_users(filename):
            break
        if filename.startswith("<frozen importlib"):
            return
    emit("held_back", kind=kind, what=what, places=users_only(places))
