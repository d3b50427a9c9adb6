"""What a smoke run found, for the terminal, the JSON and the report."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tpumigrate.config.smoke import StageName

StageStatus = Literal["passed", "failed", "skipped"]
Verdict = Literal["passed", "partial", "skipped", "failed"]

STAGE_TITLES: dict[StageName, str] = {
    "cpu_run": "CPU run",
    "tpu_dry_run": "TPU dry run",
    "parity": "Parity",
    "keras_model": "Keras model",
}


@dataclass(frozen=True)
class Stage:
    name: StageName
    status: StageStatus
    reason: str  # What was shown, what went wrong, or why it was skipped.
    seconds: float = 0.0  # Of its longest run. Stages overlap.
    repeat: str | None = None  # If it failed, the shell command that runs it alone.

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
    tolerance: float = 0.0
    left_out: tuple[str, ...] = ()  # Variables that the user asked not to compare.
    # What is beyond the tolerance, but no further than rounding moves it in the original.
    within_noise: tuple[str, ...] = ()


@dataclass(frozen=True)
class LongLoop:
    """One loop of `steps` steps against as many single steps, both under XLA on a CPU."""

    steps: int
    largest_difference: float
    matches: bool


@dataclass(frozen=True)
class Comparison:
    """Some of the Keras model's numbers against the original's."""

    what: str  # Such as "outputs" or "gradients".
    dtype: str
    largest_difference: float  # As a share of the largest value, where that is above 1.
    worst: str  # The output or weight that has it.
    tolerance: float
    matches: bool


@dataclass(frozen=True)
class KerasModel:
    """The module of --keras-model, and how it was checked."""

    path: str
    written: bool
    lines: int
    variables: int
    keras: str  # The version that it ran on.
    comparisons: tuple[Comparison, ...]
    differences: tuple[str, ...]  # What it does not do as the original did.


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
    def headline(self) -> str:
        return self.error.partition("\n")[0]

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
    made_up: tuple[str, ...] = ()  # The inputs that were generated.
    scratch: str | None = None  # The scratch folder, if it was kept.
    keras_model: KerasModel | None = None

    @property
    def passed(self) -> bool:
        return self.verdict in ("passed", "partial")

    @property
    def verdict(self) -> Verdict:
        statuses = {stage.status for stage in self.stages}
        if "failed" in statuses:
            return "failed"
        if "passed" not in statuses:
            return "skipped"
        return "partial" if "skipped" in statuses else "passed"

    @property
    def outcome(self) -> str:
        """The verdict in words, to follow "The smoke run"."""
        words = {"partial": "passed only in part", "skipped": "checked nothing"}
        return words.get(self.verdict, self.verdict)

    def to_json(self) -> dict[str, Any]:
        """Strict JSON: a number that is not finite becomes "nan", "inf" or "-inf"."""
        return {"passed": self.passed, "verdict": self.verdict, **_strict(asdict(self))}

    def summary_lines(self) -> list[str]:
        command = " ".join(line.strip() for line in self.command.splitlines())
        lines = [f"Smoke run {self.outcome}: {command}"]
        lines += [f"  {stage.title}: {stage.status}, {stage.reason}" for stage in self.stages]
        for call in dict.fromkeys(loss.call for loss in self.losses):
            values = [f"{loss.after:.6g}" for loss in self.losses if loss.call == call]
            lines.append(f"  Loss in {call}: {', '.join(values)}")
        lines += [f"  Made-up data: {what}" for what in self.made_up]
        lines += [f"  Not run: {held.what}" for held in self.held_back if held.kind == "command"]
        if files := sum(held.kind != "command" for held in self.held_back):
            lines.append(f"  Writes and deletes that went to the scratch copy instead: {files}")
        lines += [f"  Note: {note}" for note in self.notes]
        if self.keras_model and self.keras_model.written:
            lines += [f"  In the Keras model: {each}" for each in self.keras_model.differences]
        if self.failure:
            lines += self._failure_lines(self.failure)
        lines += [f"  Repeat this stage alone: {s.repeat}" for s in self.stages if s.repeat]
        if self.scratch:
            lines.append(f"  Scratch folder: {self.scratch}")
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
