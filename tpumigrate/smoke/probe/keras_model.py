"""Cut Keras's fit, evaluate and predict to a few steps."""

from __future__ import annotations

import importlib
from typing import Any

import tensorflow.compat.v1 as tf

from . import budget, calls, loops, model_calls, patching
from .journal import plan

_KINDS = {"fit": "train", "evaluate": "evaluate", "predict": "predict"}


def _recorder(package: str, call: calls.Call, model: Any) -> Any:
    def after_batch(_batch: int, logs: Any = None) -> None:
        call.step((logs or {}).get("loss"))  # Keras reports the mean so far.
        if call.kind == "train":
            call.variables(loops.values_of(model.weights))

    callback = importlib.import_module(f"{package}.callbacks").Callback()
    phase = {"evaluate": "test"}.get(call.kind, call.kind)
    setattr(callback, f"on_{phase}_batch_end", after_batch)
    return callback


def _cut(steps: int | None, data: Any, batch_size: int | None) -> int:
    """Never more steps than the data has, where that is known."""
    first = (tf.nest.flatten(data) or [None])[0]
    if steps is None and hasattr(first, "shape"):
        steps = -(-int(first.shape[0]) // (batch_size or 32))
    return min(steps or plan.steps, plan.steps)


def _method(package: str, kind: str) -> patching.Wrapper:
    def method(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        if calls.current():  # Validation inside fit, or tpu_support's trainer.
            return original(model, *args, **kwargs)
        here = budget.site(kind)
        here.runs += 1
        if here.runs > model_calls.MOST_MODELS:
            return here.skip() if here.call is model and kind != "predict" else here.end_script()
        here.call = model
        call = calls.Call(kind)
        bound = patching.bind(original, model, *args, **kwargs)
        given = bound.arguments
        steps = "steps_per_epoch" if kind == "train" else "steps"
        given[steps] = _cut(given[steps], given["x"], given["batch_size"])
        if kind == "train":
            given["epochs"] = min(given["epochs"], given["initial_epoch"] + 1)
            if given["validation_data"] is not None:
                size = given.get("validation_batch_size") or given["batch_size"]
                validation = given["validation_steps"], given["validation_data"], size
                given["validation_steps"] = _cut(*validation)
        given["callbacks"] = [_recorder(package, call, model), *(given["callbacks"] or ())]
        with call.running():
            here.result = original(*bound.args, **bound.kwargs)
        if kind == "predict" and call.is_done:
            budget.made_up.append(budget.CUT_PREDICTIONS)
        return here.result

    return method


def _compile(original: Any, *args: Any, **kwargs: Any) -> Any:
    """One step at a time, so that each one's loss is seen."""
    if kwargs.get("steps_per_execution") and not calls.current():
        kwargs["steps_per_execution"] = 1
    return original(*args, **kwargs)


def _patch(package: str, model: Any) -> None:
    for name, kind in _KINDS.items():
        patching.wrap(model, name, _method(package, kind))
    patching.wrap(model, "compile", _compile)


def install() -> None:
    for package in ("tensorflow.python.keras", "keras.src", "tf_keras.src"):
        patching.when_imported(
            f"{package}.engine.training",
            lambda module: _patch(module.__name__.rsplit(".", 2)[0], module.Model),
        )
    patching.when_imported("keras.src.models.model", lambda module: _patch("keras", module.Model))
