"""The smoke run's settings that may stand in `[tool.tpumigrate]`."""

from typing import Literal, get_args

StageName = Literal["cpu_run", "tpu_dry_run", "parity", "keras_model"]
STAGE_NAMES: tuple[StageName, ...] = get_args(StageName)

# A project's own file must not choose a program to start, or take a guard down.
COMMAND_LINE_ONLY = ("python", "baseline-python", "smoke-allow-network")
