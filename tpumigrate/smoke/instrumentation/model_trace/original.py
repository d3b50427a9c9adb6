"""Call the user's input_fn and model_fn in any mode and at any batch size."""

from __future__ import annotations

import contextlib
import inspect
import sys
from typing import Any, Callable, ContextManager, Iterator, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import gen_array_ops, gradients_util

from .. import calls, patching
from ..model_fn import MODES
from ..snapshot import Snapshot

LABELS = "labels"
FEATURES = "features"
PREDICTIONS = "predictions"


class ModeRefused(Exception):
    """model_fn failed in a mode that the script did not ask for. Many support only some."""


class Built(NamedTuple):
    """The tensors of one call of model_fn, under names such as "features/input_ids"."""

    fed: dict[str, Any]
    outputs: dict[str, Any]  # The loss, the predictions, and what the metrics are computed from.
    spec: Any


def flat(prefix: str, structure: Any) -> dict[str, Any]:
    """The leaves of a dict, a sequence or a single value. A sequence's keys start with #."""
    if isinstance(structure, dict):
        return {f"{prefix}/{key}": value for key, value in structure.items()}
    if isinstance(structure, (list, tuple)):
        return {f"{prefix}/#{index}": value for index, value in enumerate(structure)}
    return {} if structure is None else {prefix: structure}


class Original:
    def __init__(self, call: calls.Call, trainer: Any, input_fn: Any) -> None:
        self.call, self.mode = call, MODES[call.kind]
        self._trainer, self._input_fn = trainer, input_fn
        base = next(cls for cls in type(trainer).__mro__ if cls.__name__ == "Trainer")
        self._support = sys.modules[base.__module__]
        self._snapshot = Snapshot(call.harness.config, call.input_fn, trainer._model_fn)
        self._elements: dict[int, Any] = {}
        self.follows_batch_size = True

    @contextlib.contextmanager
    def new_graph(self) -> Iterator[Any]:
        self._snapshot.restore()
        with self._support.built_in_new_graph(tf.get_default_graph, 0, None) as graph:
            yield graph

    def _params(self, batch_size: int, input_call: int | None) -> Any:
        params = self._trainer._params_for(
            None, self._support.Layout(batch_size=batch_size), input_call
        )
        # A plain Estimator's input_fn and model_fn often agree on this entry themselves.
        if isinstance(params, dict) and "batch_size" in params:
            params["batch_size"] = batch_size
        return params

    def _input(self, batch_size: int) -> Any:
        """A batch's tensors, and the op that readies them."""
        data = self._support.call_by_name(
            self._input_fn,
            mode=self.mode,
            params=self._params(batch_size, 0),
            config=self._trainer.config,
            input_context=tf.distribute.InputContext(),
        )
        ready = tf.no_op()
        if hasattr(data, "element_spec"):
            iterator = tf.data.make_initializable_iterator(data)
            data, ready = iterator.get_next(), iterator.initializer
        is_pair = isinstance(data, (tuple, list)) and len(data) == 2
        features, labels = data if is_pair else (data, None)
        for name, value in {**flat(FEATURES, features), **flat(LABELS, labels)}.items():
            if not isinstance(value, tf.Tensor):
                kind = type(value).__name__
                raise TypeError(f"{name} is a {kind}, and the Keras model takes only dense tensors")
        return (features, labels), ready

    def read_shapes(self, batch_sizes: tuple[int, ...]) -> None:
        for size in batch_sizes:
            with self.new_graph():
                batch, _ = self._input(size)
                self._elements[size] = _map(tf.TensorSpec.from_tensor, batch)
        first, *others = self._elements.values()
        self.follows_batch_size = any(other != first for other in others)
        for size, element in self._elements.items():
            self._elements[size] = _map(
                lambda spec, size=size: self._with_rows(spec, size), element
            )

    def _with_rows(self, spec: Any, batch_size: int) -> Any:
        if spec.shape.rank and not (self.follows_batch_size and spec.shape[:1].is_fully_defined()):
            return tf.TensorSpec([batch_size, *spec.shape.as_list()[1:]], spec.dtype)
        return spec

    def read_batch(self, batch_size: int) -> dict[str, Any]:
        with self.new_graph(), tf.Session() as session:
            (features, labels), ready = self._input(batch_size)
            session.run([tf.tables_initializer(), tf.local_variables_initializer()])
            session.run(ready)
            tf.train.start_queue_runners(session)
            values = session.run({**flat(FEATURES, features), **flat(LABELS, labels)})
        for name, spec in self.specs(batch_size).items():
            if spec.shape.rank:  # Rows are repeated or left out, if input_fn gave another number.
                rows = np.arange(spec.shape.as_list()[0]) % len(values[name])
                values[name] = values[name][rows]
        return values

    def specs(self, batch_size: int) -> dict[str, Any]:
        features, labels = self._elements[batch_size]
        return {**flat(FEATURES, features), **flat(LABELS, labels)}

    def _as_on_its_device(self) -> Any:
        """A TPU ignores partitioners, and that decides which row of a table an id finds."""
        if not self.call.cores:
            return contextlib.nullcontext()
        return sys.modules[f"{self._support.__package__}.tpu_trainer"].without_partitioners()

    def build(
        self,
        mode: str,
        batch_size: int,
        shapes: dict[str, Any],
        watching: Callable[[], ContextManager[Any]] = contextlib.nullcontext,
    ) -> Built:
        """Call model_fn in the default graph. `shapes` replace those that input_fn gives."""
        specs = self.specs(batch_size)
        fed = {
            name: tf.placeholder(spec.dtype, shapes.get(name, spec.shape))
            for name, spec in specs.items()
        }
        features, labels = self._elements[batch_size]
        features, labels = _filled(FEATURES, features, fed), _filled(LABELS, labels, fed)
        kind, self.call.kind = self.call.kind, next(k for k, m in MODES.items() if m == mode)
        # AutoGraph and tf.function would hide the user's own functions and lines.
        as_written = tf.autograph.experimental.do_not_convert(self._support.call_by_name)
        no_gradients = patching.wrapped(gradients_util, "_GradientsHelper", _no_gradients)
        unfed_phase = patching.wrapped(gen_array_ops, "placeholder_with_default", _unfed_phase)
        tf.config.run_functions_eagerly(True)
        try:
            with no_gradients, unfed_phase, self._as_on_its_device(), watching():
                spec = as_written(
                    self._trainer._model_fn,
                    features=features,
                    labels=None if mode == MODES["predict"] else labels,
                    mode=mode,
                    params=self._params(batch_size, None),
                    config=self._trainer.config,
                )
            return Built(fed, _outputs(spec, mode), spec)
        except Exception as error:
            if mode == self.mode:
                raise
            raise ModeRefused(str(error).partition("\n")[0] or type(error).__name__) from error
        finally:
            tf.config.run_functions_eagerly(False)
            self.call.kind = kind


def _no_gradients(_original: Any, _ys: Any, xs: Any, *_args: Any, **_kwargs: Any) -> list[Any]:
    """The optimizer's gradients take long to build. A loss that needs some meets a placeholder."""
    return [tf.placeholder(x.dtype.base_dtype, x.shape) for x in tf.nest.flatten(xs)]


def _unfed_phase(original: Any, default: Any, shape: Any, name: str | None = None) -> Any:
    """A Keras layer that is not told `training` asks a placeholder, which no Estimator feeds."""
    if name == "keras_learning_phase":
        return tf.convert_to_tensor(default)
    return original(default, shape, name)


def _map(function: Any, structure: Any) -> Any:
    return tf.nest.map_structure(lambda leaf: None if leaf is None else function(leaf), structure)


def _filled(prefix: str, structure: Any, leaves: dict[str, Any]) -> Any:
    values = [leaves[name] for name in flat(prefix, structure)]
    if isinstance(structure, dict):
        return dict(zip(structure, values))
    if isinstance(structure, (list, tuple)):
        return tf.nest.pack_sequence_as(structure, values)
    return values[0] if values else None


def _outputs(spec: Any, mode: str) -> dict[str, Any]:
    if mode == MODES["predict"]:
        outputs = flat(PREDICTIONS, spec.predictions)
    else:
        outputs = {**flat("loss", spec.loss), **flat("metrics", _metric_inputs(spec))}
    if not outputs or (mode != MODES["predict"] and "loss" not in outputs):
        raise ValueError(f"it returns no {PREDICTIONS if mode == MODES['predict'] else 'loss'}")
    return {name: tf.convert_to_tensor(value) for name, value in outputs.items()}


def _metric_inputs(spec: Any) -> dict[str, Any]:
    if not getattr(spec, "eval_metrics", None):
        return {}
    function, tensors = spec.eval_metrics
    if not isinstance(tensors, dict):
        parameters = inspect.signature(function).parameters.values()
        names = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
        names += [f"#{index}" for index in range(len(names), len(tensors))]
        tensors = dict(zip(names, tensors))
    return {name: tensor for name, tensor in tensors.items() if tf.is_tensor(tensor)}
