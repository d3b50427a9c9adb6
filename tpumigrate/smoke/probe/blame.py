"""Find the user's own lines behind an error."""

from __future__ import annotations

import re
import traceback
from typing import Any

from . import budget, journal
from .journal import Place

_MENTION = re.compile(r'File "(/[^"\n]+)", line (\d+)|(/[^\s:"(]+\.py):(\d+)')
_LIBRARY = re.compile(r"-packages/(tensorflow|tf_|keras)|/tpu_support/|_probe/model_fn")
# What code raises when it is given too few predictions, or zeros.
_SURPRISE = (ArithmeticError, AssertionError, LookupError, StopIteration, ValueError)


class CheckFailed(Exception):
    """One of the smoke run's own checks failed."""


def blamed(error: BaseException, places: list[Place]) -> BaseException:
    """Mark where the cause is, for an error that is raised somewhere else."""
    vars(error).setdefault("smoke_places", places)
    return error


def created_at(op: Any) -> list[Place]:
    """The user's lines that created an op, innermost first."""
    frames = getattr(op, "traceback", None) or ()
    return journal.users_only((frame[0], frame[1]) for frame in frames)[::-1]


def defined_at(function: Any) -> list[Place]:
    while hasattr(function, "func") or hasattr(function, "__wrapped__"):
        function = getattr(function, "func", None) or function.__wrapped__
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    return journal.users_only([(code.co_filename, code.co_firstlineno)] if code else [])


def raised_at(error: BaseException) -> list[Place]:
    frames = traceback.walk_tb(error.__traceback__)
    return [(frame.f_code.co_filename, line) for frame, line in frames][::-1]


def _mentioned(error: BaseException) -> list[Place]:
    """TensorFlow quotes the stack of the op, or of the code that AutoGraph converted."""
    found = [(a or c, int(b or d)) for a, b, c, d in _MENTION.findall(str(error))]
    return journal.users_only(found)[::-1]


def report(error: BaseException) -> None:
    text = "".join(traceback.format_exception_only(type(error), error)).strip()
    raised = raised_at(error)
    inner = [path for path, _ in raised if not path.endswith("/platform/app.py")]  # tf.app.run
    in_library = any(map(_LIBRARY.search, inner))
    if budget.made_up and isinstance(error, _SURPRISE) and not in_library:
        journal.emit("ended_early")
        journal.note(
            f"{budget.made_up[-1]}, and the script then stopped with"
            f" {text.splitlines()[0]}. What follows it was not run."
        )
        return
    if isinstance(error, SystemExit):
        text = f"the script exited with {error.code!r}"
    elif isinstance(error, CheckFailed):
        text = str(error)
    places = list(vars(error).get("smoke_places", ()))
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    places += _mentioned(error) + created_at(getattr(error, "op", None)) + raised
    journal.emit("error", text=text, places=journal.users_only(places))
