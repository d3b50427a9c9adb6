"""Compare the original's run with the migrated one's, step by step."""

import json
import math
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tpumigrate.engine.smoke_result import Loss, Parity, VariableDifference
from tpumigrate.smoke.instrumentation.config import TOLERANCE
from tpumigrate.smoke.process import Run
from tpumigrate.smoke.scratch import INSTRUMENTATION_PACKAGE

DETERMINISM = (
    "op seeds, numbered in call order in model_fn and in input_fn",
    "the seeds of Python, NumPy and string hashing",
    "shuffles: seeded, the same in every epoch, and not fused with repeat",
    "map and interleave: one element at a time, in order",
    "reads of global_step come before its increment",
    "one core, and no oneDNN kernels",
)
# The order in which things happen within a step.
_ORDER = {"batch": 0, "loss": 1, "variables": 2, "results": 3}

Key = tuple[str, int, str]  # The call, the step, and what was saved.


@dataclass(frozen=True)
class _Difference:
    key: Key
    text: str


def _measure(before: Run, after: Run, python: str) -> dict[Key, dict[str, list[Any]]]:
    old, new = (
        {(e["call"], e["step"], e["what"]): e["path"] for e in run.events("saved")}
        for run in (before, after)
    )
    shared = [key for key in old if key in new]
    program = str(after.folder / INSTRUMENTATION_PACKAGE / "compare.py")
    answer = subprocess.run(
        [
            python,
            "-c",
            f"import runpy; runpy.run_path({program!r}, {{}}, '__main__')",
            str(TOLERANCE),
        ],
        input=json.dumps([(old[key], new[key]) for key in shared]),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        cwd=after.folder,
    )
    return dict(zip(shared, json.loads(answer.stdout), strict=True))


def _value_differences(key: Key, measured: dict[str, list[Any]]) -> Iterator[_Difference]:
    noun = {"variables": "variable", "batch": "input", "results": "result"}[key[2]]
    gone = [name for name, (_, shape, *_) in measured.items() if shape is None]
    new = [name for name, (shape, *_) in measured.items() if shape is None]
    if gone or new:
        parts = [f"{noun} {name} is missing" for name in gone[:1]]
        yield _Difference(key, " and ".join(parts + [f"{noun} {name} is new" for name in new[:1]]))
    for name, (old_shape, new_shape, gap, within) in measured.items():
        if old_shape != new_shape:
            yield _Difference(key, f"{noun} {name} had shape {old_shape} and has {new_shape}")
        elif not within:
            yield _Difference(key, f"{noun} {name} differs" + (f" by {gap:.3g}" if gap else ""))


def _loss_differences(before: Run, after: Run, losses: list[Loss]) -> Iterator[_Difference]:
    """The steps whose losses differ. Every step's pair of losses is appended to `losses`."""
    old, new = (
        {(e["call"], e["step"]): e["loss"] for e in run.events("step")} for run in (before, after)
    )
    for call, step in {**old, **new}:
        was, now = old.get((call, step)), new.get((call, step))
        if was is not None or now is not None:
            losses.append(Loss(call, step, after=now, before=was))
        if (call, step) not in old or (call, step) not in new:
            lacking = before if (call, step) in new else after
            if not lacking.events("ended_early"):
                side = "original" if lacking is after else "migrated code"
                yield _Difference((call, step, "loss"), f"only the {side} ran this step")
        elif was is not None and now is not None:
            if not math.isclose(was, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
                yield _Difference((call, step, "loss"), f"the loss was {was:.7g} and is {now:.7g}")


def _when(key: Key) -> str:
    return f"at step {key[1]} of {key[0]}" if key[1] else f"before the first step of {key[0]}"


def compare(before: Run, after: Run, python: str) -> Parity:
    taken = {(event["call"], event["step"]) for event in before.events("step")}
    # A pipeline may read ahead of the last step.
    measured = {
        key: values
        for key, values in _measure(before, after, python).items()
        if key[2] != "batch" or key[:2] in taken
    }
    losses: list[Loss] = []
    differences = list(_loss_differences(before, after, losses))
    for key, values in measured.items():
        differences += _value_differences(key, values)
    calls = [event["call"] for run in (before, after) for event in run.events("call")]
    differences.sort(key=lambda d: (calls.index(d.key[0]), d.key[1], _ORDER[d.key[2]]))

    saw_data = any(what == "batch" for _, _, what in measured)
    data_differed = any(d.key[2] == "batch" for d in differences) if saw_data else None
    return Parity(
        losses=tuple(losses),
        variables=_variables(measured),
        pinned=DETERMINISM,
        tolerance=TOLERANCE,
        first_difference=_describe(differences, data_differed) if differences else None,
        data_differed=data_differed,
    )


def _describe(differences: list[_Difference], data_differed: bool | None) -> str:
    first = differences[0]
    text = f"{_when(first.key)}, {first.text}"
    variable = next((d for d in differences if d.key[2] == "variables"), first)
    if variable is not first:
        same_step = variable.key[:2] == first.key[:2]
        text += f"; {'then' if same_step else _when(variable.key)} {variable.text}"
    data = {True: "differed", False: "was the same", None: "could not be compared"}
    return f"{text}; the data {data[data_differed]}"


def _variables(measured: dict[Key, dict[str, list[Any]]]) -> tuple[VariableDifference, ...]:
    """Each variable's largest difference over all steps."""
    found: dict[str, list[VariableDifference]] = {}
    for key, values in measured.items():
        for name, (old, new, gap, within) in values.items() if key[2] == "variables" else ():
            shapes = [None if shape is None else tuple(shape) for shape in (old, new)]
            found.setdefault(name, []).append(
                VariableDifference(name, shapes[0], shapes[1], gap, within)
            )
    return tuple(
        max(steps, key=lambda v: (not v.matches, v.largest_difference or 0))
        for steps in found.values()
    )
