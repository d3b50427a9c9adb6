"""Run Estimator and TPUEstimator on the CPU for a few steps, or build their TPU graph."""

from __future__ import annotations

import copy
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.training import monitored_session

from . import calls, dry_run, model_calls, patching, stand_in
from .journal import plan
from .model_fn import MODES, note_spec, observed_input_fn, observed_model_fn


class _GraphBuilt(BaseException):
    """Not an Exception, which TPUEstimator would catch."""


class Recorder(tf.train.SessionRunHook):
    """Reports each step, and stops after the last."""

    def __init__(self, call: calls.Call) -> None:
        self._call = call

    def _keep_variables(self, session: Any) -> None:
        if self._call.kind == "train" and plan.mode == "parity":
            variables = session.graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
            self._call.variables(session.run({v.op.name: v for v in variables}))

    def after_create_session(self, session: Any, _coordinator: Any) -> None:
        self._keep_variables(session)

    def before_run(self, _context: Any) -> Any:
        loss = self._call.traced.spec.loss
        return tf.train.SessionRunArgs([] if loss is None else [loss])

    def after_run(self, context: Any, values: Any) -> None:
        self._call.step(*values.results)
        self._keep_variables(context.session)
        if self._call.is_done:
            context.request_stop()


def _replicas(model: Any, kind: str) -> int:
    real = vars(model).get("_smoke_tpu_context")
    if real is None or (kind == "evaluate" and not real._eval_on_tpu):
        return 0
    tpu_config = model._config.tpu_config
    return tpu_config.num_shards or max(1, 8 // (tpu_config.num_cores_per_replica or 1))


def _one_core(model: Any, call: calls.Call) -> Any:
    """A context that runs on the CPU, with the batch size that input_fn gets on the TPU."""
    context = copy.copy(model._smoke_tpu_context)
    context._use_tpu = False
    with context.with_mode(MODES[call.kind]) as moded:
        per_core = moded.is_input_sharded_per_core() or moded.is_input_per_host_with_iterators()
    share = call.cores if per_core else call.cores // stand_in.CORES_PER_HOST
    if share > 1 and not moded.is_input_broadcast_with_iterators():
        for name in ("_train_batch_size", "_eval_batch_size", "_predict_batch_size"):
            size = getattr(context, name)
            setattr(context, name, size and max(1, size // share))
    return context


def _build_for_tpu(call: calls.Call, original: Any, bound: Any) -> None:
    def stop(*_args: Any, **_kwargs: Any) -> None:
        raise _GraphBuilt

    model = bound.args[0]
    model._ctx = model._smoke_tpu_context
    cores = call.cores * (model._config.tpu_config.num_cores_per_replica or 1)
    no_session = patching.wrapped(monitored_session._MonitoredSession, "__init__", stop)
    try:
        with stand_in.real_ops(cores), no_session, dry_run.finding_causes(call):
            result = original(*bound.args, **bound.kwargs)
            if call.kind == "predict":
                next(result)
    except _GraphBuilt:
        dry_run.check_model_fn(call, cores)


def _run(call: calls.Call, original: Any, bound: Any) -> Any:
    model, given = bound.args[0], bound.arguments
    given["input_fn"] = observed_input_fn(given["input_fn"], call)
    if call.cores:
        stand_in.asks_for_tpu(call.cores)
        if plan.mode == "graph":
            _build_for_tpu(call, original, bound)
    outer = vars(model).get("_ctx")  # train_and_evaluate evaluates from inside train.
    if "_smoke_tpu_context" in vars(model):
        model._ctx = _one_core(model, call)
    given["hooks"] = [Recorder(call), *(given["hooks"] or ())]
    result = original(*bound.args, **bound.kwargs)
    if outer is not None and not outer._use_tpu and call.kind == "evaluate":
        model._ctx = outer
    if call.cores and call.kind == "train" and plan.mode == "graph":
        dry_run.check_long_loop(call, model._config.tpu_config.iterations_per_loop)
    return result


def _construct(original: Any, *args: Any, **kwargs: Any) -> None:
    model = args[0]
    if "_smoke_call" in vars(model):  # TPUEstimator is calling its base.
        return original(*args, **kwargs)
    model._smoke_call = None
    bound = patching.bind(original, *args, **kwargs)
    bound.arguments["model_fn"] = observed_model_fn(bound.arguments["model_fn"])
    original(*bound.args, **bound.kwargs)
    if bound.arguments.get("use_tpu"):
        model._smoke_tpu_context = model._ctx
        model._config._cluster_spec = tf.train.ClusterSpec({})
    return None


def _patch(owner: Any) -> None:
    patching.wrap(owner, "__init__", _construct)
    model_calls.wrap_calls(owner, _replicas, _run)


def _patch_tpu(module: Any) -> None:
    _patch(module.TPUEstimator)
    patching.wrap(module.TPUEstimatorSpec, "__new__", note_spec)


def install() -> None:
    package = "tensorflow_estimator.python.estimator"
    patching.when_imported(f"{package}.estimator", lambda module: _patch(module.Estimator))
    patching.when_imported(f"{package}.tpu.tpu_estimator", _patch_tpu)
