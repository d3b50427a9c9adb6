"""What a smoke run found, for the terminal, the JSON and the report."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

StageName = Literal["cpu_run", "tpu_dry_run", "parity"]
StageStatus = Literal["passed", "failed", "skipped"]

STAGE_TITLES: dict[StageName, str] = {
    "cpu_run": "CPU run",
    "tpu_dry_run": "TPU dry run",
    "parity": "Parity",
}


@dataclass(frozen=True)
class Stage:
    name: StageName
    status: StageStatus
    reason: str  # What was shown, what went wrong, or why it was skipped.
    seconds: float = 0.0

    @property
    def title(self) -> str:
        return STAGE_TITLES[self.name]


@dataclass(frozen=True)
class Loss:
    """The loss at one step of one call. `before` is the original's, if that was run too."""

    call: str  # "train", "evaluate", then "train 2" and so on.
    step: int  # From 1 in each call.
    after: float | None
    before: float | None = None


@dataclass(frozen=True)
class VariableDifference:
    """One variable in the original run and in the migrated one. A missing one has no shape."""

    name: str
    shape_before: tuple[int, ...] | None
    shape_after: tuple[int, ...] | None
    largest_difference: float | None  # None where the values cannot be compared.
    matches: bool


@dataclass(frozen=True)
class Parity:
    """How the migrated code's numbers compare with the original's."""

    losses: tuple[Loss, ...] = ()
    variables: tuple[VariableDifference, ...] = ()
    pinned: tuple[str, ...] = ()  # What was made deterministic in both runs.
    first_difference: str | None = None
    data_differed: bool | None = None  # None where the batches could not be seen.
    tolerance: float = 0.0  # Absolute up to 1, and relative above.


@dataclass(frozen=True)
class LongLoop:
    """One loop of `steps` steps against as many single steps, both under XLA on a CPU."""

    steps: int
    largest_difference: float
    matches: bool


@dataclass(frozen=True)
class HeldBack:
    """A command that was not run, or a write or delete that went to the scratch copy."""

    kind: Literal["command", "write", "delete"]
    what: str
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Failure:
    stage: StageName
    error: str
    path: str | None = None  # Relative to the current directory, like a finding's.
    line: int | None = None
    line_in: Literal["original", "migrated"] = "original"  # The text in which `line` counts.
    source: str | None = None  # That line.
    rule: str | None = None
    hint: str | None = None

    @property
    def place(self) -> str | None:
        if self.path is None:
            return None
        return f"{self.path}:{self.line}" + (" (as migrated)" * (self.line_in == "migrated"))


@dataclass(frozen=True)
class SmokeResult:
    command: str
    stages: tuple[Stage, ...]
    losses: tuple[Loss, ...] = ()  # Of the CPU run.
    parity: Parity | None = None
    long_loop: LongLoop | None = None
    held_back: tuple[HeldBack, ...] = ()
    notes: tuple[str, ...] = ()
    failure: Failure | None = None
    tensorflow: str | None = None
    baseline_tensorflow: str | None = None
    log: str = field(default="", repr=False)
    log_path: str | None = None

    @property
    def passed(self) -> bool:
        statuses = {stage.status for stage in self.stages}
        return "passed" in statuses and "failed" not in statuses

    def to_json(self) -> dict[str, Any]:
        """Strict JSON: a number that is not finite becomes "nan", "inf" or "-inf"."""
        return {"passed": self.passed, **_strict(asdict(self))}

    def summary_lines(self) -> list[str]:
        command = " ".join(line.strip() for line in self.command.splitlines())
        lines = [f"Smoke run {'passed' if self.passed else 'failed'}: {command}"]
        lines += [f"  {stage.title}: {stage.status}, {stage.reason}" for stage in self.stages]
        for call in dict.fromkeys(loss.call for loss in self.losses):
            values = [f"{loss.after:.6g}" for loss in self.losses if loss.call == call]
            lines.append(f"  Loss in {call}: {', '.join(values)}")
        lines += [f"  Not run: {held.what}" for held in self.held_back if held.kind == "command"]
        if files := sum(held.kind != "command" for held in self.held_back):
            lines.append(f"  Writes and deletes that went to the scratch copy instead: {files}")
        lines += [f"  Note: {note}" for note in self.notes]
        if self.failure:
            lines += self._failure_lines(self.failure)
        if self.log_path:
            lines.append(f"  Full log: {self.log_path}")
        return lines

    def _failure_lines(self, failure: Failure) -> list[str]:
        lines = []
        if failure.place:
            lines += [f"  {failure.place}: {failure.source or ''}".rstrip()]
        if all(stage.reason != failure.error for stage in self.stages):
            lines += [f"    {line}" for line in failure.error.splitlines()]
        if failure.rule:
            lines.append(f"    Rule {failure.rule}: see tpumigrate --explain {failure.rule}")
        if failure.hint:
            lines.append(f"    {failure.hint}")
        return lines


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
