"""Where the steps run."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .config import RunConfig, TPURunConfig
from .internals import eager_mode

# Initializing a TPU erases its memory, so it happens once for each address.
_topologies: dict[str, Any] = {}


def tpu_strategy(config: TPURunConfig) -> tf.distribute.TPUStrategy:
    """Connects to the TPU that `config` names, or else to this machine's own."""
    resolver = config.cluster or tf.distribute.cluster_resolver.TPUClusterResolver(
        config.master or "local"
    )
    return connect(resolver, num_cores=config.tpu_config.num_shards)


def default_strategy(config: RunConfig | None = None) -> tf.distribute.Strategy:
    """One replica, on this machine's CPU or first GPU."""
    return tf.distribute.get_strategy()


def connect(resolver: Any = None, num_cores: int | None = None) -> tf.distribute.TPUStrategy:
    """A TPUStrategy over the first `num_cores` cores, by default all, of an initialized TPU."""
    resolver = resolver or tf.distribute.cluster_resolver.TPUClusterResolver("local")
    with eager_mode():
        address = resolver.master()
        if address not in _topologies:
            tf.config.experimental_connect_to_cluster(resolver)
            _topologies[address] = tf.tpu.experimental.initialize_tpu_system(resolver)
        strategy = tf.distribute.TPUStrategy(resolver)
        available = strategy.num_replicas_in_sync
        if num_cores in (None, available):
            return strategy
        if num_cores > available:
            raise ValueError(f"{num_cores} TPU cores were asked for, but there are {available}.")
        cores = tf.tpu.experimental.DeviceAssignment.build(
            _topologies[address], num_replicas=num_cores
        )
        return tf.distribute.TPUStrategy(resolver, experimental_device_assignment=cores)


def is_tpu(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(
        strategy,
        (
            tf.distribute.TPUStrategy,
            tf.distribute.experimental.TPUStrategy,
            tf.compat.v1.distribute.experimental.TPUStrategy,
        ),
    )


def count_hosts(strategy: tf.distribute.Strategy) -> int:
    return int(strategy.extended.num_hosts) if is_tpu(strategy) else 1
