"""Check a generated module against what the original computed. It runs in a process of its own."""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import re
import sys
import traceback
import types
from typing import Any, Iterator

import keras
import numpy as np

from .. import patching
from ..config import Config
from ..event_log import EventLog
from . import files, noise

BFLOAT16_TOLERANCE = 0.05  # It has 8 bits, and the two sides round at different places.


def main(config: Config, events: EventLog) -> None:
    check = _Check(config.traced_in, events)
    keras.config.disable_traceback_filtering()
    try:
        with _same_noise():
            check.inference()
            check.training()
    except Exception as error:
        traceback.print_exc()
        lines = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename.endswith(files.MODULE)
        ]
        cause = re.sub(r"\x1b\[\d*m", "", f"{type(error).__name__}: {error}").strip()
        events.emit("broken", error=cause, source=lines[-1].line if lines else None)
    events.emit("finished", keras=keras.__version__)


class _Check:
    def __init__(self, folder: str, events: EventLog) -> None:
        self._folder, self._events = folder, events
        with open(os.path.join(folder, files.MODULE), encoding="utf-8") as file:
            self._source = file.read()
        with open(os.path.join(folder, files.EXPECTED), "rb") as file:
            self._expected = pickle.load(file)
        with open(os.path.join(folder, files.INTERFACE), encoding="utf-8") as file:
            self._interface = json.load(file)

    def _load(self, dtype: str | None, weights: str = files.WEIGHTS) -> Any:
        """The model with every float as a `dtype`, or as it was written if that is None."""
        source = self._source
        if dtype:
            source = re.sub(r'"(mixed_)?b?float(16|32)"', f'"{dtype}"', source)
        keras.config.set_floatx(dtype or "float32")
        keras.config.set_dtype_policy(dtype or "float32")
        module = sys.modules["converted"] = types.ModuleType("converted")
        exec(compile(source, os.path.join(self._folder, files.MODULE), "exec"), vars(module))
        model = module.build()
        missing = module.load_checkpoint(model, os.path.join(self._folder, weights))
        if missing:
            raise ValueError(f"load_checkpoint did not fill {', '.join(missing)}")
        return model

    def _batch(self, part: str, dtype: str) -> Any:
        def value(name: str) -> Any:
            array = self._expected["batch"][name]
            return array.astype(dtype) if array.dtype == np.float32 else array

        return keras.tree.map_structure(lambda name: name and value(name), self._interface[part])

    def _compare(self, what: str, pairs: dict[str, tuple[Any, Any]], **more: Any) -> None:
        """Report the largest difference, as a share of the largest value where that is above 1."""
        gaps = {}
        for name, (ours, theirs) in pairs.items():
            ours, theirs = np.asarray(ours, np.float64), np.asarray(theirs, np.float64)
            if ours.shape != theirs.shape:
                raise ValueError(f"{name} has the shape {ours.shape}, and not {theirs.shape}")
            with np.errstate(invalid="ignore"):
                difference = np.where(ours == theirs, 0, np.abs(ours - theirs))
            size = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
            gaps[name] = float(np.nan_to_num(difference.max(initial=0) / size, nan=np.inf))
        if gaps:
            worst = max(gaps, key=gaps.__getitem__)
            self._events.emit("compared", what=what, gap=gaps[worst], worst=worst, **more)

    def _outputs(self, model: Any, expected: dict[str, Any], dtype: str) -> dict[str, Any]:
        outputs = model.predict_on_batch(self._batch("x", dtype))
        return {
            name: (outputs if key is None else outputs[key], expected[name])
            for name, key in self._interface["outputs"].items()
            if name in expected
        }

    def inference(self) -> None:
        expected, dtype = self._expected["outputs"], self._expected["dtype"]
        model = self._load(dtype)
        self._compare("outputs", self._outputs(model, expected, dtype), dtype=dtype)
        path = os.path.join(os.environ["TMPDIR"], "model.keras")
        model.save(path)
        again, before = (
            _by_name(each.predict_on_batch(self._batch("x", dtype)))
            for each in (keras.saving.load_model(path), model)
        )
        pairs = {name: (again[name], before[name]) for name in before}
        self._compare("outputs after saving and loading", pairs, dtype=dtype)
        if "loss" in expected:
            model.compile()
            loss = model.test_on_batch(self._batch("x", dtype), self._batch("y", dtype))
            self._compare("loss", {"loss": (loss, expected["loss"])}, dtype=dtype)
        if self._expected["bfloat16"]:
            pairs = self._outputs(self._load(None), self._expected["bfloat16"], "float32")
            floats = {name: pair for name, pair in pairs.items() if pair[1].dtype.kind == "f"}
            self._compare("outputs", floats, dtype="bfloat16", tolerance=BFLOAT16_TOLERANCE)

    def training(self) -> None:
        """One step of gradient descent at a rate of 1 shows the gradients in the weights."""
        if "training_loss" not in self._expected:
            return
        dtype = self._expected["training_loss"].dtype.name
        model = self._load(dtype)
        before = [weight.numpy() for weight in model.weights]
        model.compile(keras.optimizers.SGD(1.0))
        loss = model.train_on_batch(self._batch("x", dtype), self._batch("y", dtype))
        stepped = self._load(dtype, files.STEPPED)
        pairs = {"loss": (loss, self._expected["training_loss"])}
        self._compare("training loss", pairs, dtype=dtype)
        gradients, means = {}, {}
        for start, ours, theirs in zip(before, model.weights, stepped.weights):
            if ours.trainable:
                steps = start - ours.numpy(), start - theirs.numpy()
                gradients[f"the gradient of {ours.path}"] = steps
            elif ours.name == "moving_mean" and (start != theirs.numpy()).any():
                means[ours.path] = ours.numpy(), theirs.numpy()
        self._compare("gradients", gradients, dtype=dtype)
        self._compare("moving means", means, dtype=dtype)


def _by_name(outputs: Any) -> dict[str, Any]:
    return outputs if isinstance(outputs, dict) else {"predictions": outputs}


def _dropout(_original: Any, layer: Any, inputs: Any, training: bool = False) -> Any:
    if not training:
        return inputs
    sizes = zip(layer.noise_shape or [None] * len(inputs.shape), keras.ops.shape(inputs))
    shape = [own if given is None else given for given, own in sizes]
    kept = noise.uniform(keras.ops, shape, len(shape)) >= layer.rate
    return inputs / (1 - layer.rate) * keras.ops.cast(kept, inputs.dtype)


def _random(_original: Any, shape: Any, dtype: Any = None, **_seed: Any) -> Any:
    numbers = noise.uniform(keras.ops, shape, len(shape))
    return keras.ops.broadcast_to(keras.ops.cast(numbers, dtype or keras.config.floatx()), shape)


def _categorical(_original: Any, logits: Any, count: int, dtype: str, **_seed: Any) -> Any:
    return noise.categorical(keras.ops, logits, count, dtype)


@contextlib.contextmanager
def _same_noise() -> Iterator[None]:
    with contextlib.ExitStack() as patches:
        patches.enter_context(patching.wrapped(keras.layers.Dropout, "call", _dropout))
        patches.enter_context(patching.wrapped(keras.random, "categorical", _categorical))
        for name in ("uniform", "normal", "truncated_normal"):
            patches.enter_context(patching.wrapped(keras.random, name, _random))
        yield
