"""Connecting to a TPU, and moving a Keras model onto it."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.eager.context import eager_mode

# Initializing a TPU erases its memory, so it happens once for each address.
_topologies: dict[str, Any] = {}


def connect(resolver: Any = None, num_cores: int | None = None) -> tf.distribute.TPUStrategy:
    """A TPUStrategy over the first `num_cores` cores, by default all, of an initialized TPU."""
    resolver = resolver or tf.distribute.cluster_resolver.TPUClusterResolver("local")
    with eager_mode():
        topology = initialize_tpu_system(resolver)
        strategy = tf.distribute.TPUStrategy(resolver)
        available = strategy.num_replicas_in_sync
        if num_cores in (None, available):
            return strategy
        if num_cores > available:
            raise ValueError(f"{num_cores} TPU cores were asked for, but there are {available}.")
        cores = tf.tpu.experimental.DeviceAssignment.build(topology, num_replicas=num_cores)
        return tf.distribute.TPUStrategy(resolver, experimental_device_assignment=cores)


def initialize_tpu_system(cluster_resolver: Any = None) -> Any:
    """TensorFlow 2 must connect to a TPU's hosts before it can initialize it."""
    resolver = cluster_resolver or tf.distribute.cluster_resolver.TPUClusterResolver("local")
    address = resolver.master()
    if address not in _topologies:
        with eager_mode():
            tf.config.experimental_connect_to_cluster(resolver)
            _topologies[address] = tf.tpu.experimental.initialize_tpu_system(resolver)
    return _topologies[address]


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
            on_tpu.compile(
                _copy_of(model.optimizer),
                model.loss,
                tf.nest.map_structure(_copy_of, model.compiled_metrics._user_metrics),
                model.compiled_loss._user_loss_weights,
                tf.nest.map_structure(_copy_of, model.compiled_metrics._user_weighted_metrics),
            )

    def sync_to_cpu() -> Any:
        model.set_weights(on_tpu.get_weights())
        return model

    on_tpu.sync_to_cpu = sync_to_cpu
    return on_tpu


def _copy_of(part: Any) -> Any:
    """Optimizers and metrics hold variables, which must be made under the strategy."""
    if isinstance(getattr(part, "optimizer", None), tf.compat.v1.train.Optimizer):
        return part.optimizer  # it makes its variables at the first step
    return type(part).from_config(part.get_config()) if hasattr(part, "from_config") else part
