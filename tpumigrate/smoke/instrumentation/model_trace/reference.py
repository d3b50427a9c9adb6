"""Record what the original computes from one batch and one set of random weights."""

from __future__ import annotations

import contextlib
import os
import pickle
from types import SimpleNamespace
from typing import Any, Iterator

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import gen_nn_ops, gen_random_ops, gen_stateless_random_ops_v2

from .. import patching
from ..model_fn import MODES
from . import files, noise, precision
from .original import Built, Original

_TENSORFLOW_OPS = SimpleNamespace(
    arange=tf.range, argmax=tf.argmax, cast=tf.cast, reshape=tf.reshape, shape=tf.shape
)
_RANDOM_OPS = {
    gen_random_ops: ("random_uniform", "random_standard_normal", "truncated_normal"),
    gen_stateless_random_ops_v2: ("stateless_random_uniform_v2", "stateless_random_normal_v2"),
}


def record(original: Original, traces: dict[str, Any], batch_size: int, folder: str) -> None:
    variables = {name: v for pair in traces.values() for name, v in pair[0]["variables"].items()}
    steps = [step for pair in traces.values() for step in pair[0]["steps"]]
    # Batch statistics magnify rounding: in float32, a deep network's gradients differ by 0.1.
    by_batch = any(step["attrs"].get("training") and step["weights"] for step in steps)
    by_batch |= any(step["op"].startswith("FusedBatchNorm") for step in steps)
    means = {step["weights"].get("moving_mean") for step in steps}
    reference = _Reference(original, batch_size, variables, means)
    expected: dict[str, Any] = {"outputs": {}, "bfloat16": {}}
    dtype = tf.float64 if original.call.harness.config.float64 else tf.float32
    expected["dtype"] = dtype.name
    # The first mode's graph unpacks the batch for prediction.
    for mode in sorted(traces, key=lambda mode: mode != original.mode):
        with reference.built(mode, traces[mode][0]["unpacked"]) as built:
            if mode == MODES["train"]:
                loss, stepped = _step(reference, built, by_batch or dtype == tf.float64)
                expected["training_loss"] = loss
                _save(stepped, os.path.join(folder, files.STEPPED))
            else:
                expected["outputs"].update(reference.run(built, built.outputs, dtype))
                if any(step["dtype"] == "bfloat16" for step in steps):
                    expected["bfloat16"].update(reference.run(built, built.outputs, None))
    _save(reference.weights, os.path.join(folder, files.WEIGHTS))
    with open(os.path.join(folder, files.EXPECTED), "wb") as file:
        pickle.dump({**expected, "batch": reference.unpacked_batch}, file)


def _step(reference: _Reference, built: Built, in_float64: bool) -> tuple[Any, dict[str, Any]]:
    if in_float64:
        with contextlib.suppress(ValueError, tf.errors.OpError):  # A few ops have no float64.
            return reference.step(built, tf.float64)
    return reference.step(built, tf.float32)


def _same_noise(_original: Any, shape: Any, dtype: Any = tf.float32, **_seeds: Any) -> Any:
    shape = tf.cast(shape, tf.int32)
    numbers = noise.uniform(_TENSORFLOW_OPS, shape, shape.shape.as_list()[0])
    return tf.broadcast_to(tf.cast(numbers, dtype), shape)


def _same_classes(_original: Any, logits: Any, count: Any, output_dtype: Any, **_seeds: Any) -> Any:
    return noise.categorical(_TENSORFLOW_OPS, logits, count, output_dtype)


class _Reference:
    def __init__(
        self, original: Original, batch_size: int, variables: dict[str, Any], means: set[str]
    ) -> None:
        self._means = means
        self._original, self._batch_size, self._variables = original, batch_size, variables
        self._batch = original.read_batch(batch_size)
        self._unpacked: dict[str, Any] = {}
        self.weights: dict[str, Any] = {}
        self._random = np.random.default_rng(0)

    @property
    def unpacked_batch(self) -> dict[str, Any]:
        batch = {**self._batch, **self._unpacked}
        return {name: _without_bfloat16(value) for name, value in batch.items()}

    @contextlib.contextmanager
    def built(self, mode: str, unpacked: dict[str, Any]) -> Iterator[Built]:
        predicts = mode == MODES["predict"]
        shapes = {name: value.shape for name, value in self._unpacked.items() if predicts}
        with self._original.new_graph() as graph:
            with contextlib.ExitStack() as patches:
                for module, names in _RANDOM_OPS.items():
                    for name in names:
                        patches.enter_context(patching.wrapped(module, name, _same_noise))
                patches.enter_context(
                    patching.wrapped(gen_random_ops, "multinomial", _same_classes)
                )
                if mode == MODES["train"]:
                    plain = precision.unfused_batch_norm
                    patches.enter_context(
                        patching.wrapped(gen_nn_ops, "fused_batch_norm_v3", plain)
                    )
                built = self._original.build(mode, self._batch_size, shapes)
            self._draw_weights()
            if not self._unpacked:
                tensors = {n: graph.get_tensor_by_name(each[0]) for n, each in unpacked.items()}
                self._unpacked = self.run(built, tensors, None)
            yield built

    def _own(self) -> dict[str, Any]:
        every = [*tf.global_variables(), *tf.local_variables()]
        return {v.op.name: v for v in every if v.op.name in self._variables}

    def _draw_weights(self) -> None:
        """Weights that keep each layer's output near 1, whatever the model's initializers do."""
        for name in sorted(self._own().keys() - self.weights.keys()):
            variable = self._variables[name]
            shape, dtype = variable["shape"], tf.as_dtype(variable["dtype"])
            start = variable["initial"].get("value", 0)
            draw = self._random.standard_normal(shape, np.float32)
            if not dtype.is_floating:
                value = np.full(shape, start)
            elif sum(size > 1 for size in shape) > 1:
                is_depthwise = len(shape) == 4 and shape[-1] == 1 and shape[0] > 1
                value = draw / np.sqrt(np.prod(shape[: -2 if is_depthwise else -1]))
            else:
                value = start + 0.1 * draw
            self.weights[name] = np.asarray(value).astype(dtype.as_numpy_dtype)

    def run(self, built: Built, wanted: dict[str, Any], dtype: Any) -> dict[str, Any]:
        """Compute with every float as a `dtype`, or as it was built if that is None."""
        if not wanted:
            return {}
        own = self._own()
        slots = {name: tf.placeholder(v.dtype.base_dtype, v.shape) for name, v in own.items()}
        assign = tf.group([tf.assign(own[name], slot) for name, slot in slots.items()])
        graph = tf.get_default_graph()
        with tf.Session(graph=precision.widened(graph, dtype) if dtype else graph) as session:
            session.run(assign.name, {slot.name: self.weights[n] for n, slot in slots.items()})
            feed = {}
            for name, tensor in built.fed.items():
                fits = tensor.shape.is_compatible_with(np.shape(self._batch[name]))
                feed[tensor.name] = self._batch[name] if fits else self._unpacked[name]
            values = session.run({name: tensor.name for name, tensor in wanted.items()}, feed)
        return {name: _without_bfloat16(value) for name, value in values.items()}

    def step(self, built: Built, dtype: Any) -> tuple[Any, dict[str, Any]]:
        """The loss, and the weights after one step of gradient descent at a rate of 1."""
        trained = {n: v for n, v in self._own().items() if self._variables[n]["trainable"]}
        found = zip(trained, tf.gradients(built.outputs["loss"], list(trained.values())))
        gradients = {name: tf.convert_to_tensor(each) for name, each in found if each is not None}
        values = self.run(
            built, {**gradients, **self._steps_of_means(), "": built.outputs["loss"]}, dtype
        )
        stepped = {n: (w - values.get(n, 0)).astype(w.dtype) for n, w in self.weights.items()}
        return values[""], stepped

    def _steps_of_means(self) -> dict[str, Any]:
        """What batch norm subtracts from each moving mean, where it does so once."""
        steps: dict[str, list[Any]] = {}
        for op in tf.get_default_graph().get_operations():
            if op.type == "AssignSubVariableOp" and op.inputs[0].op.name in self._means:
                steps.setdefault(op.inputs[0].op.name, []).append(op.inputs[1])
        return {name: found[0] for name, found in steps.items() if len(found) == 1}


def _without_bfloat16(value: Any) -> Any:
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def _save(values: dict[str, Any], prefix: str) -> None:
    """Write a name-based checkpoint, as a Saver does."""
    with tf.Graph().as_default(), tf.Session() as session:
        slots = [tf.placeholder(value.dtype, value.shape) for value in values.values()]
        save = tf.raw_ops.SaveV2(
            prefix=prefix,
            tensor_names=list(values),
            shape_and_slices=[""] * len(slots),
            tensors=slots,
        )
        session.run(save, dict(zip(slots, values.values())))
