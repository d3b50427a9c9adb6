"""Put the guards up, then run the user's command."""

from __future__ import annotations

import faulthandler
import os
import random
import runpy
import signal
import sys
import traceback
from typing import Any

from . import blame, budget, guard_commands, guard_files, imports, journal, patching
from .journal import plan
from .mirror import Mirror


def _on_tensorflow(guard: guard_files.Guard, tensorflow: Any) -> None:
    from . import estimator, guard_tensorflow, keras_model, loops, pins, stand_in, strategy, trainer

    guard_tensorflow.install(guard)
    journal.emit("tensorflow", version=tensorflow.__version__)
    for part in (stand_in, strategy, estimator, trainer, keras_model, loops):
        part.install()
    if plan.mode == "parity":
        pins.install()


def install() -> None:
    journal.start()
    guard = guard_files.Guard(Mirror(plan.scratch))
    guard_files.install(guard)
    guard_commands.install(
        f"import sys; sys.path.insert(0, {plan.scratch!r}); from {__package__} import main;"
        " sys.path.pop(0); main.install()"
    )
    imports.install(guard)
    budget.install()
    patching.when_imported("tensorflow", lambda tensorflow: _on_tensorflow(guard, tensorflow))
    if plan.mode == "parity":
        random.seed(0)
        patching.when_imported("numpy.random", lambda numbers: numbers.seed(0))


def _run_command() -> None:
    if plan.words[0] == "-m":
        sys.argv = plan.words[1:]
        sys.path.insert(0, os.getcwd())
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = list(plan.words)
        sys.path.insert(0, os.path.dirname(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


def main() -> None:
    install()
    faulthandler.register(signal.SIGUSR1)  # At the time limit, the log shows where the script was.
    try:
        _run_command()
    except journal.ScriptEnded as end:
        journal.emit("ended_early")
        journal.note(str(end))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            traceback.print_exc()
            blame.report(error)
    journal.emit("finished")
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Without waiting for the script's threads.
