"""Limit Keras's fit, evaluate and predict to a few steps."""

from __future__ import annotations

import importlib
from typing import Any

import tensorflow.compat.v1 as tf

from . import calls, estimator_calls, loops, patching, step_limit
from .config import config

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


def _limited_steps(steps: int | None, data: Any, batch_size: int | None) -> int:
    """The step limit, or the number of steps in the data if that is known to be fewer."""
    first = (tf.nest.flatten(data) or [None])[0]
    if steps is None and hasattr(first, "shape"):
        steps = -(-int(first.shape[0]) // (batch_size or 32))
    return min(steps or config.steps, config.steps)


def _method(package: str, kind: str) -> patching.Wrapper:
    def method(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        if calls.current():  # Validation inside fit, or tpu_support's trainer.
            return original(model, *args, **kwargs)
        site = step_limit.call_site(kind)
        site.runs += 1
        if site.runs > estimator_calls.MAX_MODELS:
            return site.skip() if site.call is model and kind != "predict" else site.end_script()
        site.call = model
        call = calls.Call(kind)
        bound = patching.bind(original, model, *args, **kwargs)
        given = bound.arguments
        steps = "steps_per_epoch" if kind == "train" else "steps"
        given[steps] = _limited_steps(given[steps], given["x"], given["batch_size"])
        if kind == "train":
            given["epochs"] = min(given["epochs"], given["initial_epoch"] + 1)
            if given["validation_data"] is not None:
                size = given.get("validation_batch_size") or given["batch_size"]
                validation = given["validation_steps"], given["validation_data"], size
                given["validation_steps"] = _limited_steps(*validation)
        given["callbacks"] = [_recorder(package, call, model), *(given["callbacks"] or ())]
        with call.running():
            site.result = original(*bound.args, **bound.kwargs)
        if kind == "predict" and call.is_done:
            step_limit.fake_results.append(step_limit.CUT_PREDICTIONS)
        return site.result

    return method


def _compile(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Force one step per execution, so that each step's loss is seen."""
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
