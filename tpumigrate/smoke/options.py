"""The smoke run's command-line options."""

import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

DEFAULT_STEPS = 3
DEFAULT_TIMEOUT = 600


@dataclass(frozen=True)
class SmokeOptions:
    command: str
    python: str = sys.executable
    baseline_python: str | None = None
    steps: int = DEFAULT_STEPS
    timeout: float = DEFAULT_TIMEOUT
    buckets: tuple[tuple[str, Path], ...] = ()
    allow_network: bool = False


_OPTIONS = {
    "smoke": {
        "metavar": '"SCRIPT ARGS"',
        "help": "Check the migration on a CPU, with the command that you would run on the TPU.",
    },
    "python": {
        "metavar": "PYTHON",
        "help": "The interpreter that has the target TensorFlow.  [default: this one]",
    },
    "baseline_python": {
        "metavar": "PYTHON",
        "help": "An interpreter that runs the original code; compare the numbers with it.",
    },
    "smoke_steps": {
        "metavar": "N",
        "type": click.IntRange(min=1),
        "help": f"Steps of training, evaluation and prediction.  [default: {DEFAULT_STEPS}]",
    },
    "smoke_timeout": {
        "metavar": "SECONDS",
        "type": click.FloatRange(min=0, min_open=True),
        "help": f"Time limit for each run of the command.  [default: {DEFAULT_TIMEOUT}]",
    },
    "smoke_bucket": {
        "metavar": "URL=FOLDER",
        "multiple": True,
        "help": "Read what the script expects under URL from a local folder. Repeatable.",
    },
    "smoke_allow_network": {
        "is_flag": True,
        "help": "Leave the network on, where the operating system cannot turn it off.",
    },
}


def smoke_options(command: Command) -> Command:
    """Add every smoke option to a click command."""
    for name in reversed(_OPTIONS):
        settings: Any = _OPTIONS[name]
        command = click.option(_flag(name), **settings)(command)
    return command


def take_smoke_options(values: dict[str, Any]) -> SmokeOptions | None:
    """Remove the smoke options from click's keyword arguments. None without --smoke."""
    given = {name: values.pop(name, None) for name in _OPTIONS}
    if given["smoke"] is None:
        for name, value in given.items():
            if value:
                raise click.UsageError(f"{_flag(name)} needs --smoke.")
        return None
    try:
        words = shlex.split(given["smoke"])
    except ValueError as error:
        raise click.UsageError(f"--smoke: {error}.") from None
    if not words:
        raise click.UsageError('--smoke needs a command, such as "train.py --use_tpu".')
    return SmokeOptions(
        command=given["smoke"],
        python=_interpreter("python", given) or sys.executable,
        baseline_python=_interpreter("baseline_python", given),
        steps=given["smoke_steps"] or DEFAULT_STEPS,
        timeout=given["smoke_timeout"] or DEFAULT_TIMEOUT,
        buckets=tuple(map(_bucket, given["smoke_bucket"] or ())),
        allow_network=bool(given["smoke_allow_network"]),
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _interpreter(name: str, given: dict[str, Any]) -> str | None:
    if given[name] is None:
        return None
    found = shutil.which(Path(given[name]).expanduser())
    if found is None:
        raise click.UsageError(f"{_flag(name)}: {given[name]} is not a program.")
    # Not resolved: a virtual environment's python is a link out of the environment.
    return str(Path(found).absolute())


def _bucket(mapping: str) -> tuple[str, Path]:
    url, _, folder = mapping.partition("=")
    scheme, _, inside = url.partition("://")
    if not (scheme.isalnum() and inside.strip("/") and folder) or ".." in inside.split("/"):
        raise click.UsageError(f"--smoke-bucket: expected gs://BUCKET=FOLDER, not {mapping}.")
    local = Path(folder).expanduser()
    if not local.exists():
        raise click.UsageError(f"--smoke-bucket: {folder} does not exist.")
    return url.rstrip("/"), local.resolve()
