"""Install the guards and the patches, then run the user's command."""

from __future__ import annotations

import faulthandler
import os
import random
import runpy
import signal
import sys
import traceback
from functools import partial
from typing import Any, NoReturn

from . import blame, guard_commands, guard_files, imports, tracebacks
from .config import load_config
from .event_log import EventLog
from .harness import Harness
from .made_up import start as made_up
from .patching import CannotPatch
from .step_limit import ScriptEnded

# For each package, a private module that is patched, under the names that releases give it.
_PRIVATE_MODULES = {
    "keras": ("keras.src.models.model", "keras.src.engine.training"),
    "tf_keras": ("tf_keras.src.engine.training",),
    "tensorflow_estimator": ("tensorflow_estimator.python.estimator.tpu.tpu_estimator",),
}


def _on_tensorflow(harness: Harness, tensorflow: Any) -> None:
    harness.events.emit("tensorflow", version=tensorflow.__version__)
    from . import (
        determinism,
        estimator,
        fake_tpu,
        guard_tensorflow,
        keras_model,
        loops,
        strategy,
        trainer,
        unsupported,
    )

    for part in (guard_tensorflow, fake_tpu, unsupported, estimator, trainer, keras_model):
        part.install(harness)
    strategies = strategy.FakeStrategies(harness)
    strategies.install()
    loops.install(harness, strategies)
    if harness.config.mode == "parity":
        determinism.install(harness)


def _check_private_modules(names: tuple[str, ...], package: Any) -> None:
    """A module that has moved would never be imported, and so never be patched."""
    is_old_keras = package.__name__ == "keras" and "keras.src" not in sys.modules
    if not is_old_keras and not any(name in sys.modules for name in names):
        raise CannotPatch(f"{names[0]} is missing")


def _exit(harness: Harness) -> NoReturn:
    harness.events.emit("finished")
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Without waiting for the script's threads.


def _stop_unpatched(harness: Harness, error: BaseException) -> NoReturn:
    """End the process: the script could catch an error, and go on with half of the guards."""
    traceback.print_exc()
    blame.report_unpatched(harness, error)
    _exit(harness)


def install() -> Harness:
    harness = Harness(load_config())
    config, patcher = harness.config, harness.patcher
    guard_files.install(harness.guard, patcher)
    guard_commands.install(
        harness,
        f"import sys; sys.path.insert(0, {config.scratch!r}); from {__package__} import main;"
        " sys.path.pop(0); main.install()",
    )
    imports.install(harness, on_failure=partial(_stop_unpatched, harness))
    harness.limit.install(patcher)
    patcher.when_imported("tensorflow", partial(_on_tensorflow, harness))
    for package, names in _PRIVATE_MODULES.items():
        patcher.when_imported(package, partial(_check_private_modules, names))
    made_up.install(harness)
    if config.mode == "parity":
        random.seed(0)
        patcher.when_imported("numpy.random", lambda numbers: numbers.seed(0))
    return harness


def run_command(harness: Harness, argv: list[str]) -> None:
    """Run a script, or -m and a module, and report how it ended."""
    try:
        if argv[0] == "-m":
            sys.argv = argv[1:]
            sys.path.insert(0, os.getcwd())
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv = list(argv)
            sys.path.insert(0, os.path.dirname(sys.argv[0]))
            runpy.run_path(sys.argv[0], run_name="__main__")
    except ScriptEnded as end:
        harness.events.emit("ended_early")
        if str(end):
            harness.events.note(str(end))
    except tracebacks.Unsupported:
        pass
    except CannotPatch as error:
        _stop_unpatched(harness, error)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            traceback.print_exc()
            harness.fatal_errors.append(error)
    if harness.fatal_errors:
        blame.report(harness, harness.fatal_errors[0])
        harness.fatal_errors.clear()


def main() -> None:
    config = load_config()
    if config.mode == "check":
        from .model_trace import check

        return check.main(config, EventLog(config))
    harness = install()
    faulthandler.register(signal.SIGUSR1)  # At the time limit, the log shows where the script was.
    run_command(harness, harness.config.argv)
    _exit(harness)
