"""The tf.contrib.eager helpers that TensorFlow 2 lacks."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


class Saver:
    """tf.train.Saver without the session argument."""

    def __init__(self, var_list: Any) -> None:
        self._saver = tf.train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> str:
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        self._saver.restore(None, file_prefix)


def list_devices() -> list[str]:
    devices = tf.config.list_logical_devices()
    return [f"/job:localhost/replica:0/task:0{device.name}" for device in devices]
