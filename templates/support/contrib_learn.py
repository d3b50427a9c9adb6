"""The two parts of tf.contrib.learn that tf.estimator programs went on using."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v1 as tf


class RunConfig(tf.estimator.RunConfig):
    """tf.estimator.RunConfig that takes the addresses of its masters."""

    def __init__(
        self, master: str | None = None, *, evaluation_master: str = "", **settings: Any
    ) -> None:
        # tf.estimator never read these.
        for unused in ("num_cores", "log_device_placement", "gpu_memory_fraction"):
            settings.pop(unused, None)
        super().__init__(**settings)
        if master is not None:
            self._master = master
        self._evaluation_master = evaluation_master


def replace_monitors_with_hooks(
    monitors_or_hooks: Iterable[Any] | None, estimator: Any
) -> list[tf.train.SessionRunHook]:
    hooks = list(monitors_or_hooks or [])
    for hook in hooks:
        if not isinstance(hook, tf.train.SessionRunHook):
            raise TypeError(f"Monitors are gone. Make {hook!r} a tf.train.SessionRunHook.")
    return hooks
