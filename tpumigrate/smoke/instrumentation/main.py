"""Install the guards and the patches, then run the user's command."""

from __future__ import annotations

import faulthandler
import os
import random
import runpy
import signal
import sys
import traceback
from typing import Any

from . import event_log, guard_commands, guard_files, imports, patching, step_limit, tracebacks
from .config import config, load_config
from .overlay import Overlay


def _on_tensorflow(guard: guard_files.Guard, tensorflow: Any) -> None:
    from . import (
        determinism,
        estimator,
        fake_tpu,
        guard_tensorflow,
        keras_model,
        loops,
        strategy,
        trainer,
    )

    guard_tensorflow.install(guard)
    event_log.emit("tensorflow", version=tensorflow.__version__)
    for part in (fake_tpu, strategy, estimator, trainer, keras_model, loops):
        part.install()
    if config.mode == "parity":
        determinism.install()


def install() -> None:
    load_config()
    event_log.start()
    guard = guard_files.Guard(Overlay(config.scratch))
    guard_files.install(guard)
    guard_commands.install(
        f"import sys; sys.path.insert(0, {config.scratch!r}); from {__package__} import main;"
        " sys.path.pop(0); main.install()"
    )
    imports.install(guard)
    step_limit.install()
    patching.when_imported("tensorflow", lambda tensorflow: _on_tensorflow(guard, tensorflow))
    if config.mode == "parity":
        random.seed(0)
        patching.when_imported("numpy.random", lambda numbers: numbers.seed(0))


def _run_command() -> None:
    if config.argv[0] == "-m":
        sys.argv = config.argv[1:]
        sys.path.insert(0, os.getcwd())
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = list(config.argv)
        sys.path.insert(0, os.path.dirname(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


def main() -> None:
    install()
    faulthandler.register(signal.SIGUSR1)  # At the time limit, the log shows where the script was.
    try:
        _run_command()
    except step_limit.ScriptEnded as end:
        event_log.emit("ended_early")
        event_log.note(str(end))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            traceback.print_exc()
            tracebacks.report(error)
    event_log.emit("finished")
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Without waiting for the script's threads.
