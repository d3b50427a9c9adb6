"""Compare the saved values of two runs. Run as a script by a Python that has NumPy.

Reads a JSON list of pairs of files. For each pair it prints
{name: [shape before, shape after, largest difference, whether that is within the tolerance]}.
"""

from __future__ import annotations

import json
import pickle
import sys
from typing import Any

import numpy as np


def _load(path: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        return pickle.load(file)


def _measure(before: Any, after: Any, tolerance: float) -> list[Any]:
    shapes = [record and record[0] for record in (before, after)]
    if shapes[0] != shapes[1]:
        return [*shapes, None, False]
    if isinstance(before[2], str) or isinstance(after[2], str):
        return [*shapes, None, before[2] == after[2]]
    old, new = (np.frombuffer(content, dtype) for _, dtype, content in (before, after))
    return [*shapes, *distance(old, new, tolerance)]


def distance(old: Any, new: Any, tolerance: float) -> tuple[float, bool]:
    """The largest gap, and whether all are within the tolerance, which is relative above 1."""
    exact = old.dtype.kind in "biu"
    old, new = (values.astype(np.result_type(values, np.float64)) for values in (old, new))
    with np.errstate(invalid="ignore"):
        gaps = np.where((old == new) | (np.isnan(old) & np.isnan(new)), 0, np.abs(old - new))
    allowed = 0 if exact else tolerance * np.maximum(1, np.abs(np.where(np.isfinite(old), old, 0)))
    return float(gaps.max(initial=0)), bool((gaps <= allowed).all())


def main(tolerance: float) -> None:
    answers = []
    for paths in json.load(sys.stdin):
        before, after = map(_load, paths)
        names = {**before, **after}
        answers.append({n: _measure(before.get(n), after.get(n), tolerance) for n in names})
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main(float(sys.argv[1]))
