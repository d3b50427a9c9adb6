"""One smoke run in progress: what its stages share, and how a stage ends."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tpumigrate.config.settings import Settings
from tpumigrate.config.smoke import StageName
from tpumigrate.engine.migration import Migration
from tpumigrate.engine.smoke_result import Failure, SmokeResult
from tpumigrate.smoke.command import Command
from tpumigrate.smoke.failure import failure_of, limit_of
from tpumigrate.smoke.options import SmokeOptions
from tpumigrate.smoke.process import Run
from tpumigrate.smoke.scheduler import Scheduler


class StageFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class StageSkipped(Exception):
    """The stage could show nothing, for the reason given."""


@dataclass(frozen=True)
class Job:
    """One run of the user's command that a stage needs."""

    stage: StageName
    title: str
    mode: str  # See instrumentation.config.Config.
    on_baseline: bool = False  # Whether it runs the original, with the baseline's Python.
    nudge: float = 0.0
    float64: bool = False


@dataclass
class Trial:
    options: SmokeOptions
    command: Command
    migration: Migration
    settings: Settings
    folder: Path
    scheduler: Scheduler
    result: SmokeResult
    runs: dict[Job, Run] = field(default_factory=dict)

    def queue(
        self,
        job: Job,
        first: bool = False,
        on_end: Callable[[Run], None] | None = None,
        traced_in: Path | None = None,
    ) -> None:
        """Have the job run when a core is free. A job runs once, however often it is queued."""
        if job in self.runs:
            return
        changes = {change.path.resolve(): change.new for change in self.migration.changes}
        self.runs[job] = Run(
            job.title,
            job.mode,
            self.folder / re.sub(r"\W+", "-", job.title.lower()),
            options=self.options,
            command=self.command,
            root=self.migration.roots[0].resolve(),
            changes={} if job.on_baseline else changes,
            python=str(self.options.baseline_python if job.on_baseline else self.options.python),
            nudge=job.nudge,
            float64=job.float64,
            traced_in=traced_in,
        )
        self.scheduler.add(self.runs[job], first, on_end)

    def wait_for(self, job: Job) -> Run:
        self.queue(job)
        self.scheduler.wait_for(self.runs[job])
        return self.runs[job]

    def require_success(self, job: Job, stage: StageName | None = None) -> Run:
        """Wait for the job, and end the stage, by default its own, if the command had an error."""
        run = self.wait_for(job)
        if limit := limit_of(run):
            raise StageSkipped(limit)
        if failure := failure_of(run, stage or job.stage, self.options.timeout):
            raise StageFailed(failure)
        return run

    def cancel(self, stage: StageName) -> None:
        """Stop and forget the stage's runs that have not ended."""
        for job, run in list(self.runs.items()):
            if job.stage == stage and self.scheduler.cancel(run):
                del self.runs[job]

    def has_passed(self, name: StageName) -> bool:
        return any((stage.name, stage.status) == (name, "passed") for stage in self.result.stages)

    def record(self, **fields: Any) -> None:
        """Set fields of the result."""
        self.result = replace(self.result, **fields)

    def note(self, *texts: str) -> None:
        self.record(notes=tuple(dict.fromkeys([*self.result.notes, *texts])))
