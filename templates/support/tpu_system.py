"""Connects to a TPU and initializes it. Call these in eager mode."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

# Initializing a TPU erases its memory, so it happens once for each address.
_topologies: dict[str, Any] = {}


def connect(resolver: Any = None, num_cores: int | None = None) -> tf.distribute.TPUStrategy:
    """A TPUStrategy over the first `num_cores` cores, by default all, of an initialized TPU."""
    resolver = resolver or _local_tpu()
    topology = initialize(resolver)
    strategy = tf.distribute.TPUStrategy(resolver)
    available = strategy.num_replicas_in_sync
    if num_cores in (None, available):
        return strategy
    if num_cores > available:
        raise ValueError(f"{num_cores} TPU cores were asked for, but there are {available}.")
    cores = tf.tpu.experimental.DeviceAssignment.build(topology, num_replicas=num_cores)
    return tf.distribute.TPUStrategy(resolver, experimental_device_assignment=cores)


def initialize(resolver: Any = None) -> Any:
    """Connects to a TPU's hosts and initializes it. Returns its topology."""
    resolver = resolver or _local_tpu()
    address = resolver.master()
    if address not in _topologies:
        tf.config.experimental_connect_to_cluster(resolver)
        _topologies[address] = tf.tpu.experimental.initialize_tpu_system(resolver)
    return _topologies[address]


def _local_tpu() -> Any:
    return tf.distribute.cluster_resolver.TPUClusterResolver("local")
