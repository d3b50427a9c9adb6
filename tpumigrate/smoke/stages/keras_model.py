"""The Keras model: model_fn is traced, converted to Keras 3, checked, and only then saved."""

import contextlib
import functools
import json
import os
import traceback
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tpumigrate.engine.smoke_result import Comparison, Failure, KerasModel
from tpumigrate.files.change import Change
from tpumigrate.files.writing import WriteError, write_changes
from tpumigrate.keras_model import ownership
from tpumigrate.smoke.failure import locate, located
from tpumigrate.smoke.instrumentation.model_trace import files
from tpumigrate.smoke.process import Run
from tpumigrate.smoke.trial import Job, StageFailed, StageSkipped, Trial

if TYPE_CHECKING:
    from tpumigrate.keras_model.convert import Conversion

TRACE = Job("keras_model", "Keras model, trace", "trace")
TRACE_IN_FLOAT64 = replace(TRACE, title="Keras model, trace in float64", float64=True)

_ROUNDING = 1e-2  # A difference in float32 up to this may come from rounding alone.
_ERROR_LINES = 4
_KEEP_HINT = f"With --smoke-keep, the scratch folder has the module as {files.MODULE}."


def start(trial: Trial) -> None:
    trial.queue(TRACE, first=True)


def check(trial: Trial) -> str:
    path = trial.options.keras_model
    assert path
    try:
        conversion = _convert(trial, path)
        checked = _run_beside(TRACE, conversion, trial)
    except StageSkipped as limit:  # The module was asked for, so going without is a failure.
        raise _failed(str(limit)) from None
    comparisons = _without_rounding(_comparisons(checked, trial), conversion, trial)
    text = ownership.marked(conversion.source)
    result = KerasModel(
        os.path.relpath(path),
        written=False,
        lines=text.count("\n"),
        variables=conversion.variables,
        keras=checked.events("finished")[0]["keras"],
        comparisons=comparisons,
        differences=conversion.differences,
    )
    trial.record(keras_model=result)
    for each in comparisons:
        if not each.matches:
            raise _failed(f"{_difference(each)}, and {each.tolerance:g} is allowed", _KEEP_HINT)
    _save(path, text)
    trial.record(keras_model=replace(result, written=True))
    largest = max(each.largest_difference for each in comparisons if each.dtype != "bfloat16")
    return f"wrote {result.path}, {result.lines} lines; it is within {largest:.1g} of the original"


def _run_beside(trace: Job, conversion: "Conversion", trial: Trial) -> Run:
    """Check the module against the numbers that `trace` recorded."""
    folder = trial.require_success(trace).folder
    (folder / files.MODULE).write_text(conversion.source, "utf-8")
    (folder / files.INTERFACE).write_text(json.dumps(conversion.interface))
    job = replace(trace, title=trace.title.replace("trace", "check"), mode="check")
    trial.queue(job, first=True, traced_in=folder)
    run = trial.require_success(job)
    for broken in run.events("broken"):
        where = f"\nIn the module's line: {broken['source']}" if broken["source"] else ""
        error = "\n".join(run.with_real_paths(broken["error"]).splitlines()[:_ERROR_LINES])
        raise _failed(f"the module does not run: {error}{where}", _KEEP_HINT)
    return run


def _comparisons(run: Run, trial: Trial) -> tuple[Comparison, ...]:
    found = []
    for event in run.events("compared"):
        gap, allowed = event["gap"], max(event.get("tolerance", 0), trial.options.tolerance)
        found.append(
            Comparison(event["what"], event["dtype"], gap, event["worst"], allowed, gap <= allowed)
        )
    return tuple(found)


def _without_rounding(
    comparisons: tuple[Comparison, ...], conversion: "Conversion", trial: Trial
) -> tuple[Comparison, ...]:
    """A deep model may miss the tolerance in float32 by rounding alone. Then float64 decides."""
    missed = [each for each in comparisons if not each.matches]
    if missed and all(e.dtype == "float32" and e.largest_difference < _ROUNDING for e in missed):
        with contextlib.suppress(StageFailed, StageSkipped):  # A few ops have no float64.
            comparisons = _comparisons(_run_beside(TRACE_IN_FLOAT64, conversion, trial), trial)
            trial.note(f"The Keras model was checked in float64, since {_difference(missed[0])}.")
    return comparisons


def _difference(each: Comparison) -> str:
    return f"{each.worst} differs by {each.largest_difference:.2g} in {each.dtype}"


def _failed(error: str, hint: str | None = None) -> StageFailed:
    return StageFailed(Failure("keras_model", f"nothing was written: {error}", hint=hint))


def _convert(trial: Trial, path: Path) -> "Conversion":
    from tpumigrate.keras_model.convert import convert  # Only this stage needs all of it.
    from tpumigrate.keras_model.graph.nodes import CannotConvert

    run = trial.wait_for(TRACE)
    if not (run.folder / files.TRACES).exists():
        trial.require_success(TRACE)
        raise _failed("the command never trains, evaluates or predicts with a model_fn")
    recorded = json.loads((run.folder / files.TRACES).read_text())
    placed = functools.cache(functools.partial(_place, run))  # Each call compares two whole files.
    try:
        return convert(recorded, path.stem, placed)
    except CannotConvert as error:
        failure = _failed(run.with_real_paths(str(error))).failure
        raise StageFailed(located(failure, run, error.frames)) from None
    except Exception as error:  # The migration and its other stages are still worth reporting.
        fault = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(fault.filename).name}:{fault.lineno}"
        raise _failed(f"a fault in tpumigrate, at {place}: {error!r}") from None


def _place(run: Run, file: str, line: int) -> str:
    where = locate(run, [(file, line)])
    assert where
    return f"{Path(os.path.relpath(where.path, run.config.root)).as_posix()}:{where.line}"


def _save(path: Path, text: str) -> None:
    if reason := ownership.why_not_replaceable(path):  # It may have changed during the run.
        raise _failed(f"{path} is kept, since {reason}")
    try:
        old = path.read_bytes() if path.exists() else None
        write_changes([Change(path.resolve(), old, text.encode())])
    except WriteError as error:
        raise _failed(str(error)) from None
