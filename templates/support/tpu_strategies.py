"""TensorFlow 1's ways to put a Keras model on a TPU, on TensorFlow 2's TPUStrategy."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from . import tpu_system
from .internals import compile_arguments, eager_mode


def connect(resolver: Any = None, num_cores: int | None = None) -> tf.distribute.TPUStrategy:
    """A TPUStrategy over the first `num_cores` cores, by default all, of an initialized TPU."""
    with eager_mode():
        return tpu_system.connect(resolver, num_cores)


def initialize_tpu_system(cluster_resolver: Any = None) -> Any:
    """Connects to a TPU and initializes it, once in a process. Returns its topology."""
    with eager_mode():
        return tpu_system.initialize(cluster_resolver)


def TPUStrategy(
    tpu_cluster_resolver: Any = None,
    steps_per_run: int | None = None,
    device_assignment: Any = None,
    num_cores: int | None = None,
) -> tf.distribute.TPUStrategy:
    """tf.distribute.TPUStrategy, from the arguments of the one in contrib."""
    if device_assignment is None:
        strategy = connect(tpu_cluster_resolver, num_cores)
    else:
        initialize_tpu_system(tpu_cluster_resolver)
        strategy = tf.distribute.TPUStrategy(tpu_cluster_resolver, device_assignment)
    # The trainer reads this; a Keras model takes it in `compile`.
    strategy.steps_per_execution = steps_per_run or 1
    return strategy


def TPUDistributionStrategy(
    tpu_cluster_resolver: Any = None, using_single_core: bool = False
) -> tf.distribute.TPUStrategy:
    return connect(tpu_cluster_resolver, 1 if using_single_core else None)


def keras_to_tpu_model(model: Any, strategy: Any = None) -> Any:
    """A copy of a Keras model under the strategy, with its weights, compiled as it was."""
    import tf_keras

    with (strategy or connect()).scope():
        on_tpu = tf_keras.models.clone_model(model)
        if not on_tpu.built and model.built:
            on_tpu.build(model.input_shape)
        on_tpu.set_weights(model.get_weights())
        if model.optimizer is not None:
            arguments = compile_arguments(model)
            for name in ("optimizer", "metrics", "weighted_metrics"):
                arguments[name] = tf.nest.map_structure(_copy_of, arguments[name])
            on_tpu.compile(**arguments)

    def sync_to_cpu() -> Any:
        model.set_weights(on_tpu.get_weights())
        return model

    on_tpu.sync_to_cpu = sync_to_cpu
    return on_tpu


def _copy_of(part: Any) -> Any:
    """A fresh optimizer or metric, so that its variables are made under the current strategy."""
    if isinstance(getattr(part, "optimizer", None), tf.compat.v1.train.Optimizer):
        return part.optimizer  # it makes its variables at the first step
    return type(part).from_config(part.get_config()) if hasattr(part, "from_config") else part
