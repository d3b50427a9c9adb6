"""Limit the script's own loops: those that run to a step count, or wait for checkpoints."""

from __future__ import annotations

import os
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any

from . import event_log, patching
from .stack import is_user_file, running_frames, user_frames

# A counting loop runs out if its turns cost nothing, and then the code after it is checked too.
MAX_SKIPS = 2000
MAX_SECONDS_SKIPPING = 10
MAX_SLEEPS = 50

# Ways in which the script got fake or partial results, which may make it raise later.
fake_results: list[str] = []
CUT_PREDICTIONS = "Prediction was cut short"
ZEROS = "The dry run answered each step with zeros"


class ScriptEnded(BaseException):
    """Ends the script at a step limit. Not an Exception, so that retry loops let it through."""


@dataclass
class CallSite:
    """A call in the user's code, identified by its stack, and how often it has run."""

    where: str
    runs: int = 0
    skips: int = 0
    skipping_since: float = 0.0
    result: Any = None
    call: Any = None

    def skip(self) -> Any:
        """Return the last real result instead of making the call again."""
        if not self.skips:
            self.skipping_since = time.monotonic()
            event_log.note(f"Later turns of the loop around {self.where} were skipped.")
        self.skips += 1
        waited = time.monotonic() - self.skipping_since
        if self.skips > MAX_SKIPS or waited > MAX_SECONDS_SKIPPING:
            self.end_script()
        return self.result

    def end_script(self) -> None:
        raise ScriptEnded(
            f"The script was ended in the loop around {self.where}; what follows it was not run."
        )


_sites: dict[Any, CallSite] = {}


def call_site(*details: Any) -> CallSite:
    frames = tuple(user_frames(running_frames()))
    where = f"{os.path.basename(frames[0][0])}:{frames[0][1]}" if frames else "a library call"
    return _sites.setdefault((frames, details), CallSite(where))


def _sleep(original: Any, seconds: float) -> None:
    caller = sys._getframe(2).f_code.co_filename
    if is_user_file(caller) and threading.current_thread() is threading.main_thread():
        site = call_site("sleep")
        site.runs += seconds >= 1
        if site.runs > MAX_SLEEPS:
            site.end_script()
        seconds = min(seconds, 0.05)
    original(seconds)


def _stop_waiting(module: Any) -> None:
    no_wait = patching.overriding(min_interval_secs=0, timeout=0, timeout_fn=None)
    patching.wrap(module, "checkpoints_iterator", no_wait)

    def wait(original: Any, *args: Any, **kwargs: Any) -> Any:
        site = call_site("checkpoint")
        found = no_wait(original, *args, **kwargs)
        site.runs += found is None
        if site.runs > MAX_SLEEPS:
            site.end_script()
        return found

    patching.wrap(module, "wait_for_new_checkpoint", wait)


def install() -> None:
    patching.wrap(time, "sleep", _sleep)
    # In TensorFlow, tf.contrib.training and tf_slim.
    for ending in (".training.checkpoint_utils", ".training.evaluation"):
        patching.when_imported(ending, _stop_waiting)
