"""Take a finished migration through the stages of a smoke run."""

import contextlib
import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tpumigrate.config.settings import Settings
from tpumigrate.config.smoke import StageName
from tpumigrate.engine.migration import Migration
from tpumigrate.engine.smoke_result import Failure, HeldBack, SmokeResult, Stage
from tpumigrate.smoke import interpreters, preflight
from tpumigrate.smoke.command import parse_command
from tpumigrate.smoke.explanation import with_rule
from tpumigrate.smoke.failure import locate
from tpumigrate.smoke.options import SmokeOptions
from tpumigrate.smoke.process import Run
from tpumigrate.smoke.scheduler import Scheduler
from tpumigrate.smoke.stages import STAGES
from tpumigrate.smoke.trial import StageFailed, StageSkipped, Trial

_PREFIX = "tpumigrate-smoke-"
_RUNS_AT_ONCE = 2  # Each holds a whole model in memory, and TensorFlow uses many cores itself.

Ending = StageFailed | StageSkipped


def run_smoke(
    options: SmokeOptions,
    migration: Migration,
    settings: Settings,
    *,
    paths: Sequence[Path] = (),
    arguments: Sequence[str] = (),
) -> SmokeResult:
    """`paths` were migrated, and the command line's `arguments` would do that again.

    Raises click.UsageError for a command that names no script.
    """
    folders = [path if path.is_dir() else path.parent for path in paths]
    command = parse_command(options.command, [Path.cwd(), *folders, migration.roots[0]])
    at_once = settings.jobs or min(_RUNS_AT_ONCE, os.cpu_count() or 1)
    with _scratch_folder(options.keep) as folder, Scheduler(at_once) as scheduler:
        result = SmokeResult(options.command, (), scratch=str(folder) if options.keep else None)
        trial = Trial(options, command, migration, settings, folder, scheduler, result)
        ended_early = _start(trial)
        for name in _stages_of(options):
            stage = _finish(trial, name, ended_early.get(name))
            if stage.status == "failed":
                module = options.keras_model if name == "keras_model" else None
                alone = replace(options, stages=(name,), keras_model=module).as_flags()
                stage = replace(stage, repeat=shlex.join(["tpumigrate", *arguments, *alone]))
            trial.record(stages=(*trial.result.stages, stage))
        _record_runs(trial)
    return _with_log_file(trial.result)


def _stages_of(options: SmokeOptions) -> list[StageName]:
    """The Keras model is no check of the migration, so it is not missed if it is not asked for."""
    return [name for name in STAGES if name != "keras_model" or options.keras_model]


@contextlib.contextmanager
def _scratch_folder(keep: bool) -> Iterator[Path]:
    if keep:
        yield Path(tempfile.mkdtemp(prefix=_PREFIX))
    else:
        with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder:
            yield Path(folder)


def _start(trial: Trial) -> dict[StageName, Ending]:
    """Find the interpreters, and queue the runs. Returns the stages that are over already."""
    options = trial.options
    chosen = [name for name in _stages_of(options) if name in options.stages]
    ended: dict[StageName, Ending] = {
        name: StageSkipped("it is not among the chosen stages")
        for name in STAGES
        if name not in chosen
    }
    try:
        trial.note(*preflight.check_isolation(options.allow_network))
        options = replace(options, python=interpreters.for_target(options.python, trial))
    except preflight.CannotRun as refusal:
        ended.update({name: StageSkipped("the smoke run could not start") for name in chosen})
        return {**ended, chosen[0]: StageFailed(Failure(chosen[0], str(refusal)))}
    baseline = None
    if options.baseline_python and "parity" in chosen:
        try:
            baseline = interpreters.for_baseline(options.baseline_python, trial)
        except preflight.CannotRun as refusal:
            trial.scheduler.say(f"Parity will be skipped: {refusal}")
            ended["parity"] = StageSkipped(str(refusal))
    trial.options = replace(options, baseline_python=baseline)
    for name in [name for name in chosen if name not in ended]:
        try:
            STAGES[name].start(trial)
        except (StageFailed, StageSkipped) as ending:
            ended[name] = ending
    return ended


def _finish(trial: Trial, name: StageName, ending: Ending | None) -> Stage:
    earlier = trial.result.failure
    try:
        if ending:
            raise ending
        if earlier and earlier.stage == "cpu_run":
            raise StageSkipped("the CPU run failed")
        stage = Stage(name, "passed", STAGES[name].check(trial))
    except StageSkipped as skipped:
        stage = Stage(name, "skipped", str(skipped))
    except StageFailed as failed:
        stage = Stage(name, "failed", failed.failure.headline)
        trial.record(failure=earlier or with_rule(failed.failure, trial.migration, trial.settings))
    trial.cancel(name)
    seconds = [run.seconds for job, run in trial.runs.items() if job.stage == name]
    return replace(stage, seconds=round(max(seconds, default=0.0), 1))


def _record_runs(trial: Trial) -> None:
    runs = list(trial.runs.values())
    versions = {job.on_baseline: r.tensorflow for job, r in trial.runs.items() if r.tensorflow}
    made_up = [run.with_real_paths(e["what"]) for run in runs for e in run.events("made_up")]
    trial.note(*(event["text"] for run in runs for event in run.events("note")))
    trial.record(
        tensorflow=versions.get(False),
        baseline_tensorflow=versions.get(True),
        made_up=tuple(dict.fromkeys(made_up)),
        held_back=_held_back(runs),
        log="".join(f"==== {run.title} ====\n{run.log}\n" for run in runs),
    )


def _held_back(runs: Sequence[Run]) -> tuple[HeldBack, ...]:
    held = {}
    for run in runs:
        for event in run.events("held_back"):
            key = event["kind"], run.with_real_paths(event["what"])
            if key not in held:
                where = locate(run, event["frames"])
                place = (where.path, where.line) if where and where.in_original else ()
                held[key] = HeldBack(*key, *place)
    return tuple(held.values())


def _with_log_file(result: SmokeResult) -> SmokeResult:
    if not result.log:
        return result
    with tempfile.NamedTemporaryFile(prefix=_PREFIX, suffix=".log", delete=False) as log:
        log.write(result.log.encode())
    return replace(result, log_path=log.name)
