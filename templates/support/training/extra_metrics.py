"""Adds evaluation metrics to an existing trainer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .arguments import call_by_name
from .specs import ModeKeys, for_one_device
from .trainer import Trainer


def add_metrics(estimator: Trainer, metric_fn: Callable[..., Any]) -> Trainer:
    """A new trainer that also reports the metrics that `metric_fn` returns.

    `metric_fn` takes any of `features`, `labels`, `predictions` and `config`.
    """

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> Any:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.EVAL:
            return spec
        spec = for_one_device(spec)
        added = call_by_name(
            metric_fn, features=features, labels=labels, predictions=spec.predictions, config=config
        )
        return spec._replace(eval_metric_ops={**spec.eval_metric_ops, **added})

    return Trainer(
        model_fn, config=estimator.config, warm_start_from=estimator._warm_start_settings
    )
