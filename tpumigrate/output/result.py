"""All that one command did, and what follows from it. Every kind of output is made from this."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tpumigrate.config.settings import Hardware, Settings
from tpumigrate.engine.migration import Migration
from tpumigrate.environment.releases import PYTHON, TPU_IMAGE
from tpumigrate.files.change import Change
from tpumigrate.findings import Finding
from tpumigrate.output.wording import counted

if TYPE_CHECKING:
    from tpumigrate.engine.smoke_result import SmokeResult

Mode = Literal["diff", "in-place", "check"]


class Step(NamedTuple):
    label: str
    command: str


@dataclass
class Result:
    migration: Migration
    settings: Settings
    mode: Mode
    arguments: str
    """The settings and paths that were typed, quoted for a shell."""
    stdin: bytes | None = None
    smoke: "SmokeResult | None" = None
    written: bool = False

    @property
    def smoke_failed(self) -> bool:
        return self.smoke is not None and not self.smoke.passed

    @property
    def by_hand(self) -> list[Finding]:
        """What is left to do, apart from whole files that failed."""
        errors = set(self.migration.errors)
        return [f for f in self.migration.with_status("manual") if f not in errors]

    @property
    def edited(self) -> list[Change]:
        return [change for change in self.migration.changes if not change.is_support]

    @property
    def support(self) -> list[Change]:
        return [change for change in self.migration.changes if change.is_support]

    @property
    def exit_status(self) -> int:
        if self.migration.errors:
            return 2
        found_work = self.mode == "check" and self.migration.changes
        return 1 if self.by_hand or self.smoke_failed or found_work else 0

    def next_steps(self) -> Iterator[Step]:
        yield from self.migration_steps()
        yield from self.install_step()

    def migration_steps(self) -> Iterator[Step]:
        if waiting := sum("--unsafe-fixes" in finding.message for finding in self.by_hand):
            label = f"Preview {counted(waiting, 'fix', 'fixes')} that can change behaviour"
            yield Step(label, f"tpumigrate {self.arguments} --unsafe-fixes")
        if not self.migration.changes or self.stdin is not None:
            return
        if self.smoke is None:
            # Parity runs the original too, so it is only offered while that is still on disk.
            parity = "" if self.written else " --baseline-python auto"
            label = "Try it on a CPU" if self.written else "Compare on a CPU first"
            smoke = f'--check --smoke "SCRIPT ARGS" --python auto{parity}'
            yield Step(label, f"tpumigrate {self.arguments} {smoke}")
        if not (self.written or self.smoke_failed):
            yield Step("Write it", f"tpumigrate {self.arguments} --in-place")

    def install_command(self, hardware: Hardware) -> str:
        """To be run in the current folder. Empty if there is nothing to install."""
        # The estimator target's image has TensorFlow, and pip leaves a release that fits.
        has_image = (self.migration.target, hardware) == ("estimator", "tpu")
        steps = self.migration.install_steps("cpu" if has_image else hardware, Path.cwd())
        return " && ".join(f"pip install {shlex.join(step)}" for step in steps)

    def install_step(self) -> Iterator[Step]:
        """For the hardware that was asked for, if there is anything to install."""
        hardware = self.migration.hardware
        command = self.install_command(hardware or "cpu")
        if command and (self.migration.requirements or self.settings.hardware):
            where = self.install_place(hardware or "cpu")
            is_due = self.written or not self.migration.changes
            when = "Install" if is_due else "Once written, install"
            yield Step(f"{when} {where}{'' if hardware else ' (or see --hardware)'}", command)

    def install_place(self, hardware: Hardware) -> str:
        if (self.migration.target, hardware) == ("estimator", "tpu"):
            return f"on a TPU VM made with --version={TPU_IMAGE}, with its own Python"
        return f"for a {hardware.upper()}, on Python {PYTHON}"
