"""The names of `tf.contrib.hooks` that TensorFlow 2 can still provide."""

import tensorflow.compat.v1 as _tf

ProfilerHook = _tf.estimator.ProfilerHook
