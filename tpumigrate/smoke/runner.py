"""Run the stages of a smoke run."""

import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tpumigrate.engine.smoke_result import (
    STAGE_TITLES,
    Failure,
    HeldBack,
    LongLoop,
    Loss,
    SmokeResult,
    Stage,
    StageName,
)
from tpumigrate.findings import Finding
from tpumigrate.smoke import parity, preflight
from tpumigrate.smoke.command import Command, parse_command
from tpumigrate.smoke.explanation import with_rule
from tpumigrate.smoke.failure import failure_of, locate
from tpumigrate.smoke.instrumentation.config import TOLERANCE
from tpumigrate.smoke.options import SmokeOptions
from tpumigrate.smoke.process import Run, run_together

_LONG_LOOP_NOTE = (
    "dynamic_rnn was reported to train differently on a TPU with iterations_per_loop above 1."
    " A CPU cannot rule that fault out: on the TPU, compare a short run with iterations_per_loop=1."
)


class _Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class _Skipped(Exception):
    pass


def run_smoke(
    options: SmokeOptions,
    *,
    root: Path,
    migrated: Mapping[Path, bytes],
    target: str,
    findings: Sequence[Finding],
    folders: Sequence[Path] = (),
) -> SmokeResult:
    """Run the three stages. Raises click.UsageError for a command that names no script."""
    starts = [Path.cwd(), *(path if path.is_dir() else path.parent for path in folders), root]
    command = parse_command(options.command, starts)
    changes = {path.resolve(): content for path, content in migrated.items()}
    with tempfile.TemporaryDirectory(prefix="tpumigrate-smoke-") as folder:
        result = _Smoke(options, command, root.resolve(), changes, target, Path(folder)).run()
    if result.failure:
        result = replace(result, failure=with_rule(result.failure, findings, root, target))
    if not result.log:
        return result
    with tempfile.NamedTemporaryFile(
        prefix="tpumigrate-smoke-", suffix=".log", delete=False
    ) as log:
        log.write(result.log.encode())
    return replace(result, log_path=log.name)


@dataclass
class _Smoke:
    options: SmokeOptions
    command: Command
    root: Path
    migrated: Mapping[Path, bytes]
    target: str
    folder: Path
    runs: list[Run] = field(default_factory=list)

    def run(self) -> SmokeResult:
        self.result = SmokeResult(self.options.command, ())
        steps = (self._cpu_run, self._tpu_dry_run, self._parity)
        for name, step in zip(STAGE_TITLES, steps, strict=True):
            started = time.monotonic()
            try:
                if self.result.failure and self.result.failure.stage == "cpu_run":
                    raise _Skipped("the CPU run failed")
                stage = Stage(name, "passed", step())
            except _Skipped as skipped:
                stage = Stage(name, "skipped", str(skipped))
            except _Failed as failed:
                stage = Stage(name, "failed", failed.failure.error.partition("\n")[0])
                self.result = replace(self.result, failure=self.result.failure or failed.failure)
            stage = replace(stage, seconds=round(time.monotonic() - started, 1))
            self.result = replace(self.result, stages=(*self.result.stages, stage))
        notes = [event["text"] for run in self.runs for event in run.events("note")]
        return replace(
            self.result,
            notes=tuple(dict.fromkeys([*self.result.notes, *notes])),
            held_back=tuple(dict.fromkeys(self._held_back())),
            log="".join(f"==== {run.title} ====\n{run.log}\n" for run in self.runs),
        )

    def _prepare(self, title: str, mode: str, baseline: str | None = None) -> Run:
        run = Run(
            title,
            mode,
            self.folder / str(len(self.runs)),
            options=self.options,
            command=self.command,
            root=self.root,
            changes={} if baseline else self.migrated,
            python=baseline or self.options.python,
        )
        self.runs.append(run)
        return run

    def _require_success(self, stage: StageName, run: Run, prefix: str = "") -> None:
        if failure := failure_of(run, stage, self.options.timeout):
            raise _Failed(replace(failure, error=prefix + failure.error))

    def _cpu_run(self) -> str:
        try:
            preflight.check_target(self.options.python, self.target)
            if self.options.baseline_python:
                preflight.check_baseline(self.options.baseline_python)
            notes = preflight.check_isolation(self.options.allow_network)
        except preflight.CannotRun as refusal:
            raise _Failed(Failure("cpu_run", str(refusal))) from None
        run = self._prepare("CPU run", "cpu")
        run_together([run])
        steps = run.events("step")
        losses = [Loss(e["call"], e["step"], e["loss"]) for e in steps if e["loss"] is not None]
        self.result = replace(
            self.result, notes=tuple(notes), losses=tuple(losses), tensorflow=_version(run)
        )
        self._require_success("cpu_run", run)
        if not steps:
            hint = "Check its flags, its input, and whether its model_dir is already trained."
            error = "the command ran no model step and no compiled function"
            raise _Failed(Failure("cpu_run", error, hint=hint))
        counts = Counter(event["call"].rstrip(" 0123456789") for event in steps)
        return "steps run: " + ", ".join(f"{kind} {count}" for kind, count in counts.items())

    def _tpu_dry_run(self) -> str:
        if not self.runs[0].events("tpu"):
            raise _Skipped("the command never asks for a TPU; give it the flags that do")
        passes = [self._prepare("TPU dry run", "graph")]
        if self.runs[0].events("strategy"):
            passes.append(self._prepare("TPU dry run, XLA", "xla"))
        run_together(passes)
        for run in passes:
            self._require_success("tpu_dry_run", run)
        built = passes[0].events("built")
        if not built:
            raise _Skipped("the command connects to a TPU but runs no step on it")
        sizes = " and ".join(dict.fromkeys(str(event["cores"]) for event in built))
        shown = f"built for a fake {sizes}-core TPU, and compiled with XLA on the CPU"
        return shown + self._long_loop([e for run in passes for e in run.events("long_loop")])

    def _long_loop(self, compared: list[dict[str, float]]) -> str:
        if not compared:
            return ""
        worst = max(compared, key=lambda event: (not event["matches"], event["gap"]))
        loop = LongLoop(int(worst["steps"]), worst["gap"], bool(worst["matches"]))
        notes = (*self.result.notes, _LONG_LOOP_NOTE)
        self.result = replace(self.result, long_loop=loop, notes=notes)
        text = f"one loop of {loop.steps} steps and single steps differ by {worst['gap']:.2g}"
        if not loop.matches:
            raise _Failed(Failure("tpu_dry_run", text))
        return f"; {text}"

    def _parity(self) -> str:
        if not self.options.baseline_python:
            raise _Skipped("there is no --baseline-python to run the original")
        before = self._prepare("Parity, original", "parity", self.options.baseline_python)
        after = self._prepare("Parity, migrated", "parity")
        run_together([before, after])
        self.result = replace(self.result, baseline_tensorflow=_version(before))
        self._require_success("parity", before, "the original fails on the baseline: ")
        self._require_success("parity", after)
        compared = parity.compare(before, after, self.options.python)
        self.result = replace(self.result, parity=compared)
        if compared.first_difference:
            raise _Failed(Failure("parity", compared.first_difference))
        losses = sum(None not in (loss.before, loss.after) for loss in compared.losses)
        results = any(event["what"] == "results" for event in after.events("saved"))
        if not (losses or compared.variables or results):
            raise _Skipped("the command gave no loss, variable or result to compare")
        gap = max((v.largest_difference or 0 for v in compared.variables), default=0)
        return (
            f"losses ({losses}) and variables ({len(compared.variables)}) match TensorFlow"
            f" {_version(before)} to {TOLERANCE:g}; variables differ by at most {gap:.2g}"
        )

    def _held_back(self) -> list[HeldBack]:
        held = {}
        for run in self.runs:
            for event in run.events("held_back"):
                key = event["kind"], run.with_real_paths(event["what"])
                if key not in held:
                    where = locate(run, event["frames"])
                    place = (where.path, where.line) if where and where.in_original else ()
                    held[key] = HeldBack(*key, *place)
        return list(held.values())


def _version(run: Run) -> str | None:
    return next((event["version"] for event in run.events("tensorflow")), None)
