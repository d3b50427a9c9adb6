"""Sets up the graph in which input_fn and model_fn are called."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow.compat.v1 as tf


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
