"""The events that the instrumented process reports to the smoke runner, as lines of JSON."""

from __future__ import annotations

import json
import os
from typing import Any

from .config import config
from .stack import is_user_file, running_frames, user_frames

_descriptor = -1


def start() -> None:
    global _descriptor
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    _descriptor = os.open(os.path.join(config.scratch, "events"), flags, 0o600)


def emit(event: str, **fields: Any) -> None:
    os.write(_descriptor, (json.dumps({"event": event, **fields}) + "\n").encode())


def note(text: str) -> None:
    emit("note", text=text)


def held_back(kind: str, what: str) -> None:
    """Log a blocked command or a redirected write, unless a library did it while importing."""
    frames = running_frames()
    for filename, _ in frames:
        if is_user_file(filename):
            break
        if filename.startswith("<frozen importlib"):
            return
    emit("held_back", kind=kind, what=what, frames=user_frames(frames))
