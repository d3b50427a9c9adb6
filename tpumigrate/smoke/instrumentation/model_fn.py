"""Watch a model_fn and an input_fn, for TPUEstimator and tpu_support's trainer alike."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import rnn
from tensorflow.python.tpu import tpu_function
from tensorflow.python.util import function_utils

from . import calls, determinism, patching, tracebacks
from .harness import Harness
from .snapshot import Snapshot
from .stack import Frame, running_frames

MODES = {"train": "train", "evaluate": "eval", "predict": "infer"}


@dataclass
class Traced:
    model_fn: Any
    arguments: dict[str, Any]
    graph: Any
    batch: Any  # The features and labels as they were given: model_fn may change a dict.
    spec: Any = None
    spec_frames: list[Frame] = field(default_factory=list)
    has_dynamic_rnn: bool = False


def _with_signature_of(function: Any, body: Callable[[dict[str, Any]], Any]) -> Any:
    """Wrap `body` in the argument names of `function`: Estimator passes only those it sees."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    names = function_utils.fn_args(function)
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])

    def observed(*args: Any, **kwargs: Any) -> Any:
        return body(dict(signature.bind_partial(*args, **kwargs).arguments))

    vars(observed).update(__signature__=signature, autograph_info__=None)
    return observed


def _as_on_tpu(call: calls.Call, arguments: dict[str, Any], **values: Any) -> None:
    params = arguments.get("params")
    for name, value in {"context": call.context, **values}.items():
        if isinstance(params, dict):
            params[name] = value
        elif params is not None:  # HParams
            (setattr if name in params else type(params).add_hparam)(params, name, value)


def record_spec_frames(harness: Harness, original: Any, *args: Any, **kwargs: Any) -> Any:
    """Record where a spec is made, since errors about its fields are raised much later."""
    call = calls.current(harness)
    if call and call.traced and call.traced.spec is None:
        call.traced.spec_frames = running_frames()
    return original(*args, **kwargs)


def _repeatable(harness: Harness, model_fn: Any, params: Any) -> Any:
    """model_fn, such that each call finds the script's state as it is now, and leaves no trace."""
    params = copy.copy(params)
    snapshot = Snapshot(harness.config, model_fn, params)

    @functools.wraps(model_fn, assigned=(), updated=())
    def again(**arguments: Any) -> Any:
        with snapshot.revisited():
            if "params" in arguments:
                arguments["params"] = copy.copy(params)
            return model_fn(**arguments)

    return again


def observed_model_fn(harness: Harness, model_fn: Any) -> Any:
    def body(arguments: dict[str, Any]) -> Any:
        call = calls.current(harness)
        mode = MODES.get(call.kind) if call else None
        if call is None or arguments.get("mode", mode) != mode:  # An export.
            return model_fn(**arguments)
        given = arguments.get("features"), arguments.get("labels")
        batch = tf.nest.map_structure(lambda part: part, given)
        traced = call.traced = Traced(model_fn, arguments, tf.get_default_graph(), batch)
        if harness.real_tpu_cores:
            traced.model_fn = _repeatable(harness, model_fn, arguments.get("params"))

        def spot_rnn(original: Any, *args: Any, **kwargs: Any) -> Any:
            traced.has_dynamic_rnn = True
            return original(*args, **kwargs)

        with contextlib.ExitStack() as patches:
            patches.enter_context(patching.wrapped(rnn, "_dynamic_rnn_loop", spot_rnn))
            shards = tpu_function.get_tpu_context().number_of_shards
            if call.cores and not harness.real_tpu_cores and (shards or 1) == 1:
                _as_on_tpu(call, arguments, use_tpu=True)
                if shards is None:
                    patches.enter_context(tpu_function.tpu_shard_context(1))
                tf.get_variable_scope().set_use_resource(True)
            determinism.restart_seeds(harness, determinism.MODEL_SEEDS)
            build = functools.partial(model_fn, **arguments)
            traced.spec = call.hook_watch.tracing(build, batch) if call.hook_watch else build()
        loss = getattr(traced.spec, "loss", None)
        call.loss_frames = tracebacks.created_at(getattr(loss, "op", None))
        if harness.config.mode == "parity" and call.kind == "train":
            determinism.order_global_step(traced.spec)
            determinism.order_loss(traced.spec)
        return traced.spec

    return _with_signature_of(model_fn, body) if callable(model_fn) else model_fn


def observed_input_fn(input_fn: Any, call: calls.Call) -> Any:
    harness = call.harness

    def record(*values: Any) -> bool:
        call.batch([np.array(value) for value in values])
        return True

    def watch(*element: Any) -> Any:
        batch = element if len(element) > 1 else element[0]
        parts = tf.nest.flatten(batch, expand_composites=True)
        with tf.control_dependencies([tf.py_func(record, [*filter(tf.is_tensor, parts)], tf.bool)]):
            parts = [tf.identity(part) if tf.is_tensor(part) else part for part in parts]
        return tf.nest.pack_sequence_as(batch, parts, expand_composites=True)

    def body(arguments: dict[str, Any]) -> Any:
        params = arguments.get("params")
        if call.cores and params is not None and "context" not in params:
            _as_on_tpu(call, arguments)
        determinism.restart_seeds(harness, determinism.INPUT_SEEDS)
        data = input_fn(**arguments)
        if harness.config.mode in ("cpu", "trace") or harness.real_tpu_cores:
            return data
        if not hasattr(data, "with_options"):
            return watch(data)
        if harness.config.mode == "parity":
            data = determinism.in_order(data)
        return data.map(tf.autograph.experimental.do_not_convert()(watch))

    call.input_fn = input_fn
    return _with_signature_of(input_fn, body) if callable(input_fn) else input_fn
