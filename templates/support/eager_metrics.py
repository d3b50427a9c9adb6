"""Mean and Accuracy of tf.contrib.eager.metrics: call one to add values, then read result()."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from .internals import scalar_summary


class Mean:
    def __init__(
        self, name: str | None = None, dtype: Any = tf.float64, use_global_variables: bool = False
    ) -> None:
        self.name = name or type(self).__name__
        self.dtype = dtype
        keys = tf.GraphKeys
        kind = keys.GLOBAL_VARIABLES if use_global_variables else keys.LOCAL_VARIABLES
        with tf.init_scope(), tf.name_scope(self.name.replace(" ", "_")):
            self.variables = [
                tf.Variable(
                    0,
                    False,
                    [kind, keys.METRIC_VARIABLES],
                    name=part,
                    dtype=dtype,
                    use_resource=True,
                )
                for part in ("numer", "denom")
            ]
        self.numer, self.denom = self.variables

    def init_variables(self) -> Any:
        return tf.group([variable.assign(0) for variable in self.variables])

    def _add(self, values: Any, weights: Any) -> tuple[tf.Tensor, Any]:
        """The weighted values, and an op that has counted them."""
        values = tf.cast(values, self.dtype)
        counts = tf.ones_like(values) if weights is None else tf.cast(weights, self.dtype)
        weighted = values * counts
        total = self.numer.assign_add(tf.reduce_sum(weighted))
        return weighted, tf.group(total, self.denom.assign_add(tf.reduce_sum(counts)))

    def __call__(self, values: Any, weights: Any = None) -> Any:
        weighted, counted = self._add(values, weights)
        with tf.control_dependencies([counted]):
            if weights is None:
                return tf.reduce_sum(weighted)
            return tf.identity(weighted), tf.identity(weights)

    def result(self, write_summary: bool = True) -> tf.Tensor:
        mean = self.numer / self.denom
        if write_summary:
            scalar_summary(self.name, mean)
        return mean


class Accuracy(Mean):
    def __call__(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        same_shape = tf.assert_equal(tf.shape(labels), tf.shape(predictions))
        with tf.control_dependencies([same_shape]):
            _, counted = self._add(tf.equal(labels, predictions), weights)
        with tf.control_dependencies([counted]):
            given = (labels, predictions, weights)
            return tuple(tf.identity(each) for each in given if each is not None)
