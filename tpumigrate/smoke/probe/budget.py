"""Keep the script's own loops short: loops until a step count, and waits for checkpoints."""

from __future__ import annotations

import os
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any

from . import journal, patching

# A counting loop runs out if its turns cost nothing, and then the code after it is checked too.
MOST_SKIPS = 2000
MOST_SECONDS_SKIPPING = 10
MOST_SLEEPS = 50

# Ways in which the script was given other results than a whole run gives.
made_up: list[str] = []
CUT_PREDICTIONS = "Prediction was cut short"
ZEROS = "The dry run answered each step with zeros"


@dataclass
class Site:
    """One chain of the user's lines that leads to a call."""

    where: str
    runs: int = 0
    skips: int = 0
    skipping_since: float = 0.0
    result: Any = None
    call: Any = None

    def skip(self) -> Any:
        """Answer with the last real result."""
        if not self.skips:
            self.skipping_since = time.monotonic()
            journal.note(f"Later turns of the loop around {self.where} were skipped.")
        self.skips += 1
        waited = time.monotonic() - self.skipping_since
        if self.skips > MOST_SKIPS or waited > MOST_SECONDS_SKIPPING:
            self.end_script()
        return self.result

    def end_script(self) -> None:
        raise journal.ScriptEnded(
            f"The script was ended in the loop around {self.where}; what follows it was not run."
        )


_sites: dict[Any, Site] = {}


def site(*details: Any) -> Site:
    places = tuple(journal.users_only(journal.stack()))
    where = f"{os.path.basename(places[0][0])}:{places[0][1]}" if places else "a library call"
    return _sites.setdefault((places, details), Site(where))


def _sleep(original: Any, seconds: float) -> None:
    caller = sys._getframe(2).f_code.co_filename
    if journal.is_users(caller) and threading.current_thread() is threading.main_thread():
        here = site("sleep")
        here.runs += seconds >= 1
        if here.runs > MOST_SLEEPS:
            here.end_script()
        seconds = min(seconds, 0.05)
    original(seconds)


def _stop_waiting(module: Any) -> None:
    no_wait = patching.overriding(min_interval_secs=0, timeout=0, timeout_fn=None)
    patching.wrap(module, "checkpoints_iterator", no_wait)

    def wait(original: Any, *args: Any, **kwargs: Any) -> Any:
        here = site("checkpoint")
        found = no_wait(original, *args, **kwargs)
        here.runs += found is None
        if here.runs > MOST_SLEEPS:
            here.end_script()
        return found

    patching.wrap(module, "wait_for_new_checkpoint", wait)


def install() -> None:
    patching.wrap(time, "sleep", _sleep)
    # In TensorFlow, tf.contrib.training and tf_slim.
    for ending in (".training.checkpoint_utils", ".training.evaluation"):
        patching.when_imported(ending, _stop_waiting)
