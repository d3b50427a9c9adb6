"""Predictions, evaluations and steps, on their way to the caller and to the disk."""

from __future__ import annotations

import collections
import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf.message import DecodeError


def saved_global_step(model_dir: str) -> int:
    """The global step of the latest checkpoint, or 0 if there is none."""
    checkpoint = tf.train.latest_checkpoint(model_dir)
    return int(tf.train.load_variable(checkpoint, tf.GraphKeys.GLOBAL_STEP)) if checkpoint else 0


def select_predictions(predictions: Any, keys: Sequence[str] | None) -> Any:
    if not keys:
        return predictions
    if not isinstance(predictions, dict):
        raise ValueError("predict_keys needs predictions to be a dict.")
    selected = {key: value for key, value in predictions.items() if key in keys}
    if not selected:
        raise ValueError(f"None of {keys} is among the predictions {list(predictions)}.")
    return selected


def join_replicas(outputs: list[list[Any]], padded: bool) -> list[Any]:
    """One array for each output. If `padded`, the last output counts each replica's real rows."""
    if not padded:
        return [only for (only,) in outputs]
    *columns, real = outputs
    return [np.concatenate([part[:n] for part, n in zip(column, real)]) for column in columns]


def rows(columns: list[Any]) -> Iterator[Any]:
    if len({len(column) for column in columns}) > 1:
        raise ValueError("The predictions differ in length; pass yield_single_examples=False.")
    return zip(*columns)


def write_evaluation(folder: str, metrics: Mapping[str, Any]) -> None:
    """Logs the metrics, and writes them for TensorBoard."""
    summary = tf.Summary()
    for name, value in metrics.items():
        if isinstance(value, bytes):
            try:
                parts = tf.Summary.FromString(value).value
            except DecodeError:
                continue  # text, not a summary
            for index, part in enumerate(parts):
                part.tag = f"{name}/{index}"
                summary.value.append(part)
        elif isinstance(value, np.ndarray):
            summary.value.add(tag=name, tensor=tf.make_tensor_proto(value))
        elif isinstance(value, numbers.Real) and name != "global_step":
            summary.value.add(tag=name, simple_value=float(value))
    shown = (f"{name} = {v}" for name, v in sorted(metrics.items()) if not isinstance(v, bytes))
    tf.logging.info("Evaluation: %s", ", ".join(shown))
    with tf.Graph().as_default():
        writer = tf.summary.FileWriterCache.get(folder)
        writer.add_summary(summary, metrics["global_step"])
        writer.flush()


def read_evaluations(folder: str, pattern: str = "*.tfevents.*") -> dict[int, dict[str, float]]:
    """The scalar metrics that `write_evaluation` left in `folder`, by rising global step."""
    found: dict[int, dict[str, float]] = collections.defaultdict(dict)
    for path in tf.io.gfile.glob(os.path.join(folder, pattern)):
        for event in tf.train.summary_iterator(path):
            for value in event.summary.value:
                if value.HasField("simple_value"):
                    found[event.step][value.tag] = value.simple_value
    return dict(sorted(found.items()))
