"""Turns the outputs of a step into what `predict` yields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np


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


def split_examples(columns: list[Any]) -> Iterator[Any]:
    """For each example in a batch, its row of every output."""
    if len({len(column) for column in columns}) > 1:
        raise ValueError("The predictions differ in length; pass yield_single_examples=False.")
    return zip(*columns)
