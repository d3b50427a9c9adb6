"""Calls input_fn and model_fn, unchanged, in a graph of their own."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow.compat.v1 as tf

from .host_calls import HostCall
from .inputs import Input
from .internals import XLAControlFlowContext, tpu_shard_context
from .specs import ModeKeys, StepSpec, check_spec


def accepts(function: Callable[..., Any], name: str) -> bool:
    bound = function.keywords if isinstance(function, functools.partial) else {}
    return name in inspect.signature(function).parameters and name not in bound


def call_by_name(function: Callable[..., Any], **available: Any) -> Any:
    """Passes only the arguments that `function` names."""
    return function(**{name: v for name, v in available.items() if accepts(function, name)})


@contextlib.contextmanager
def new_graph(seed: int | None) -> Iterator[tf.Graph]:
    """A graph with a global step, resource variables only, and functional control flow."""

    def as_resource(create: Callable[..., Any], **arguments: Any) -> Any:
        return create(**{**arguments, "use_resource": True})

    with tf.Graph().as_default() as graph, tf.variable_creator_scope(as_resource):
        # Other code in the process may have called disable_v2_behavior.
        had_v2_control_flow = tf.control_flow_v2_enabled()
        tf.enable_control_flow_v2()
        try:
            tf.set_random_seed(seed)
            tf.train.create_global_step()
            yield graph
        finally:
            if not had_v2_control_flow:
                tf.disable_control_flow_v2()


@contextlib.contextmanager
def for_xla() -> Iterator[None]:
    """The gradients of loops are built differently for XLA, and decide while they are built."""
    context = XLAControlFlowContext()
    context.Enter()
    try:
        yield
    finally:
        context.Exit()


@contextlib.contextmanager
def averaging_gradients(replicas: int) -> Iterator[None]:
    """Makes optimizers average over the replicas, as they did under `train_distribute`."""
    apply_gradients = tf.train.Optimizer.apply_gradients

    def apply_mean(self: Any, grads_and_vars: Any, *args: Any, **kwargs: Any) -> Any:
        means = [
            (None if gradient is None else tf.tpu.cross_replica_sum(gradient) / replicas, variable)
            for gradient, variable in grads_and_vars
        ]
        return apply_gradients(self, means, *args, **kwargs)

    tf.train.Optimizer.apply_gradients = apply_mean
    try:
        yield
    finally:
        tf.train.Optimizer.apply_gradients = apply_gradients


def variable_handles(graph: tf.Graph) -> list[tf.Tensor]:
    return [op.outputs[0] for op in graph.get_operations() if op.type == "VarHandleOp"]


class Trace:
    """One call of model_fn in the current graph, sorted into the step's work and the host's."""

    def __init__(
        self, call_model_fn: Callable[..., Any], data: Input, mode: str, replicas: int, xla: bool
    ) -> None:
        self.graph = tf.get_default_graph()
        self.input = data
        self.mode = mode
        self.global_step = tf.train.get_global_step()
        labels = None if mode == ModeKeys.PREDICT else data.labels
        with contextlib.ExitStack() as stack:
            if xla or replicas > 1:
                stack.enter_context(tpu_shard_context(replicas))
            if xla:
                stack.enter_context(for_xla())
            returned = call_model_fn(data.features, labels)
        self.replicated = {handle.name for handle in variable_handles(self.graph)}
        self.spec = step_spec(returned, mode)
        self.loss = None if mode == ModeKeys.PREDICT else _scalar(self.spec.loss)

        # What the step runs, and what the host runs after it on the tensors it sends.
        self.targets: list[Any] = [self.spec.train_op] if mode == ModeKeys.TRAIN else []
        self.host_work: list[tuple[HostCall, Any]] = []
        self.metrics: dict[str, Any] = {}
        apart = replicas if xla or replicas > 1 else None
        if getattr(returned, "host_call", None):
            call = HostCall(*returned.host_call, replicas=apart)
            self._schedule(call, call.outputs, apart)
        if mode == ModeKeys.EVAL and getattr(returned, "eval_metrics", None):
            call = HostCall(*returned.eval_metrics, replicas=apart)
            self._schedule(call, self._add_metrics(call.outputs), apart)
        elif mode == ModeKeys.EVAL:
            self.targets += self._add_metrics(self.spec.eval_metric_ops)

    def _schedule(self, call: HostCall, fetches: Any, apart: int | None) -> None:
        if apart:
            self.host_work.append((call, fetches))
        else:
            self.targets.append(fetches)

    def _add_metrics(self, metrics: Any) -> list[Any]:
        """Keeps the metrics' values, and returns their updates."""
        updates = []
        for name, metric in (metrics or {}).items():
            if name in ("loss", "global_step"):
                raise ValueError(f"The metric name {name!r} is taken: evaluate reports it itself.")
            if hasattr(metric, "update_state"):  # a Keras metric
                for variable in metric.variables:
                    tf.add_to_collection(tf.GraphKeys.LOCAL_VARIABLES, variable)
                    tf.add_to_collection(tf.GraphKeys.METRIC_VARIABLES, variable)
                metric = (metric.result(), metric.updates)
            self.metrics[name], update = metric
            updates.append(update)
        return updates


def step_spec(returned: Any, mode: str) -> StepSpec:
    # Not isinstance: a library's model_fn may use its own copy of this package.
    spec = returned.without_host_calls() if hasattr(returned, "host_call") else returned
    if not hasattr(spec, "eval_metric_ops"):
        raise ValueError(f"model_fn must return a StepSpec or a TPUStepSpec, not {returned!r}.")
    check_spec(spec, mode)
    return spec


def _scalar(loss: Any) -> tf.Tensor:
    loss = tf.convert_to_tensor(loss)
    return loss if loss.shape.rank == 0 else tf.reshape(loss, [])
