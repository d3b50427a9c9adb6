"""Questions about the checkpoints in a model's folder."""

from __future__ import annotations

import tensorflow.compat.v1 as tf


def saved_global_step(model_dir: str) -> int:
    """The global step of the latest checkpoint, or 0 if there is none."""
    checkpoint = tf.train.latest_checkpoint(model_dir)
    return int(tf.train.load_variable(checkpoint, tf.GraphKeys.GLOBAL_STEP)) if checkpoint else 0
