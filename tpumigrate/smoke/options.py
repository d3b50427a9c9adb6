"""The smoke run's command-line options."""

import math
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import click

from tpumigrate.config.flags import as_flags, comma_separated
from tpumigrate.config.smoke import STAGE_NAMES, StageName
from tpumigrate.smoke.command import split_command
from tpumigrate.smoke.instrumentation.config import TOLERANCE

Command = TypeVar("Command", bound=Callable[..., Any])

AUTO = "auto"  # In place of an interpreter: build an environment.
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
    made_up_data: bool = False
    stages: tuple[StageName, ...] = STAGE_NAMES
    tolerance: float = TOLERANCE
    ignore_variables: tuple[str, ...] = ()  # Patterns, as for fnmatch.
    keep: bool = False
    keras_model: Path | None = None  # Where to write model_fn as a Keras 3 module.
    typed: frozenset[str] = field(default=frozenset(), compare=False)  # On the command line.

    def as_flags(self) -> Iterator[str]:
        """The words that ask for this smoke run on a command line."""
        yield from ("--smoke", _on_one_line(self.command))
        for url, folder in self.buckets:
            yield from ("--smoke-bucket", f"{url}={folder}")
        for each in fields(self):
            value = getattr(self, each.name)
            name = each.name if each.name in _OPTIONS else f"smoke_{each.name}"
            # A default that was typed may be there to override the project's file.
            if name in _OPTIONS and (value != each.default or name in self.typed):
                yield from as_flags({name: value})


def _on_one_line(command: str) -> str:
    words, joined = split_command(command), " ".join(command.replace("\\\n", " ").split())
    return joined if split_command(joined) == words else shlex.join(words)


_OPTIONS = {
    "smoke": {
        "metavar": '"SCRIPT ARGS"',
        "help": "Check the migration on a CPU, with the command that you would run on the TPU.",
    },
    "smoke_configured": {
        "is_flag": True,
        "help": "The same, with the command that [tool.tpumigrate] has as smoke.",
    },
    "python": {
        "metavar": "PYTHON",
        "help": "The interpreter that has the target TensorFlow, or auto to build one."
        "  [default: this one]",
    },
    "baseline_python": {
        "metavar": "PYTHON",
        "help": "An interpreter that runs the original code, or auto; compare the numbers with it.",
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
    "smoke_made_up_data": {
        "is_flag": True,
        "help": "Generate records where input files are missing.",
    },
    "smoke_stages": {
        "metavar": "STAGES",
        "multiple": True,
        "help": f"Run only these, of {', '.join(STAGE_NAMES)}.",
    },
    "smoke_tolerance": {
        "metavar": "NUMBER",
        "type": click.FloatRange(min=0),
        "help": f"How far the numbers may be from the original's.  [default: {TOLERANCE:g}]",
    },
    "smoke_ignore_variables": {
        "metavar": "PATTERNS",
        "multiple": True,
        "help": "Do not compare these variables with the original's. * matches any text.",
    },
    "keras_model": {
        "metavar": "FILE",
        "type": click.Path(dir_okay=False, path_type=Path),
        "help": "Also write model_fn as a Keras 3 module that loads its checkpoints.",
    },
    "smoke_keep": {"is_flag": True, "help": "Keep the scratch folder, and print its path."},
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


def take_smoke_options(
    values: dict[str, Any], configured: Callable[[], Mapping[str, Any]] = dict
) -> SmokeOptions | None:
    """Remove the smoke options from click's keyword arguments, and add the `configured` ones.

    None unless the command line asks for a smoke run: a project's file alone never starts one.
    """
    taken = {name: values.pop(name, None) for name in _OPTIONS}
    typed = {n: v for n, v in taken.items() if v is not None and v is not False and v != ()}
    if not typed.keys() & {"smoke", "smoke_configured"}:
        if typed:
            raise click.UsageError(f"{_flag(next(iter(typed)))} needs --smoke.")
        return None
    if typed.keys() >= {"smoke", "smoke_configured"}:
        raise click.UsageError("Give only one of --smoke and --smoke-configured.")
    given = {**configured(), **typed}
    if "smoke" not in given:
        raise click.UsageError('--smoke-configured needs smoke = "..." in [tool.tpumigrate].')
    try:
        words = split_command(given["smoke"])
    except ValueError as error:
        raise click.UsageError(f"--smoke: {error}.") from None
    if not words:
        raise click.UsageError('--smoke needs a command, such as "train.py --use_tpu".')
    if not math.isfinite(given.get("smoke_tolerance", 0)):
        raise click.UsageError("--smoke-tolerance must be finite.")
    stages = _stages(comma_separated(given.get("smoke_stages", STAGE_NAMES)))
    if "keras_model" in given:
        _check_module_path(given["keras_model"])
        stages = tuple(dict.fromkeys([*stages, "keras_model"]))
    elif stages == ("keras_model",):
        raise click.UsageError("The stage keras_model needs --keras-model FILE.")
    return SmokeOptions(
        command=given["smoke"],
        python=_interpreter("python", given) or sys.executable,
        baseline_python=_interpreter("baseline_python", given),
        steps=given.get("smoke_steps", DEFAULT_STEPS),
        timeout=given.get("smoke_timeout", DEFAULT_TIMEOUT),
        buckets=tuple(map(_bucket, given.get("smoke_bucket", ()))),
        allow_network=given.get("smoke_allow_network", False),
        made_up_data=given.get("smoke_made_up_data", False),
        stages=stages,
        tolerance=given.get("smoke_tolerance", TOLERANCE),
        ignore_variables=comma_separated(given.get("smoke_ignore_variables", ())),
        keep=given.get("smoke_keep", False),
        keras_model=given.get("keras_model"),
        typed=frozenset(typed),
    )


def _check_module_path(path: Path) -> None:
    """Refused now, and not after a long smoke run."""
    from tpumigrate.keras_model.ownership import why_not_replaceable

    name = click.format_filename(path)
    if path.suffix != ".py":
        raise click.UsageError(f"--keras-model takes the name of a .py file, not {name!r}.")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise click.UsageError(f"--keras-model: {name!r} is not in a folder that can be written.")
    if reason := why_not_replaceable(path):
        raise click.UsageError(f"--keras-model: {name!r} is kept, since {reason}.")


def _stages(names: tuple[str, ...]) -> tuple[StageName, ...]:
    wanted = {name.replace("-", "_") for name in names}
    if not wanted or not wanted.issubset(STAGE_NAMES):
        raise click.UsageError(f"--smoke-stages takes some of {', '.join(STAGE_NAMES)}.")
    return tuple(name for name in STAGE_NAMES if name in wanted)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _interpreter(name: str, given: dict[str, Any]) -> str | None:
    if given.get(name) in (None, AUTO):
        return given.get(name)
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
