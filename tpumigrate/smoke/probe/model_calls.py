"""Wrap train, evaluate and predict of an object shaped like an Estimator."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import tensorflow.compat.v1 as tf

from . import budget, calls, patching

MOST_MODELS = 3  # Of those that one loop makes, as in a sweep.

# Given the call, the original method and its bound arguments; returns the method's result.
Run = Callable[[calls.Call, Any, Any], Any]


def by_name(structure: Any) -> dict[Any, Any]:
    named = isinstance(structure, dict) and not any(map(tf.nest.is_nested, structure.values()))
    return dict(structure if named else enumerate(tf.nest.flatten(structure)))


def wrap_calls(owner: Any, cores: Callable[[Any, str], int], run: Run) -> None:
    def once_per_loop(kind: str) -> patching.Wrapper:
        def method(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
            if vars(model).get("_smoke_call") == kind:  # A subclass is calling its base.
                return original(model, *args, **kwargs)
            here, loop = budget.site(kind, model.model_dir), budget.site(kind)
            if here.runs and kind != "predict":
                return here.skip()
            here.runs, loop.runs = here.runs + 1, loop.runs + 1
            if loop.runs > MOST_MODELS:
                loop.end_script()
            call = calls.Call(kind, cores(model, kind))
            bound = patching.bind(original, model, *args, **kwargs)
            if kind == "predict":
                return _predictions(call, model, lambda: run(call, original, bound))
            here.result = _within(call, model, lambda: run(call, original, bound))
            if kind == "evaluate" and here.result:
                call.keep("results", by_name(here.result), call.steps)
            return here.result

        return method

    for kind in ("train", "evaluate", "predict"):
        patching.wrap(owner, kind, once_per_loop(kind))


def _within(call: calls.Call, model: Any, action: Callable[[], Any]) -> Any:
    outer, model._smoke_call = vars(model).get("_smoke_call"), call.kind
    try:
        with call.running():
            return action()
    finally:
        model._smoke_call = outer


def _predictions(call: calls.Call, model: Any, start: Callable[[], Any]) -> Iterator[Any]:
    """The script's own code runs between the rows, outside the call."""
    rows = _within(call, model, start)
    end = object()
    kept = 0
    while True:
        row = _within(call, model, lambda: next(rows, end))
        if row is end:
            break
        if kept < call.steps:  # The first row of each batch.
            kept = call.steps
            call.keep("results", by_name(row), kept)
        yield row
    if call.is_done:
        budget.cut_predictions.append(call.label)
