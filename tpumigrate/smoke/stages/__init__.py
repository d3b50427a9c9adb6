"""The stages of a smoke run, in the order in which they are reported.

A new stage is a module here, a line in `STAGES`, a `StageName` and a title in `STAGE_TITLES`.
"""

from typing import Protocol

from tpumigrate.config.smoke import StageName
from tpumigrate.smoke.stages import cpu_run, keras_model, parity, tpu_dry_run
from tpumigrate.smoke.trial import Trial


class StageModule(Protocol):
    def start(self, trial: Trial) -> None:
        """Queue the runs that the stage expects to need, so that they overlap with others."""

    def check(self, trial: Trial) -> str:
        """Wait for them, and say what was shown. Raises `StageFailed` or `StageSkipped`."""


STAGES: dict[StageName, StageModule] = {
    "cpu_run": cpu_run,
    "tpu_dry_run": tpu_dry_run,
    "parity": parity,
    "keras_model": keras_model,
}
