"""`train_and_evaluate`: evaluate, and perhaps export, whenever training saves a checkpoint."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from .trainer import Trainer


class TrainSpec(NamedTuple):
    input_fn: Callable[..., Any]
    max_steps: int | None = None
    hooks: Any = ()
    saving_listeners: Any = ()


class EvalSpec(NamedTuple):
    """How to evaluate. `start_delay_secs` has no effect: it delayed a separate process."""

    input_fn: Callable[..., Any]
    steps: int | None = 100
    name: str | None = None
    hooks: Any = ()
    exporters: Any = ()
    start_delay_secs: float = 120
    throttle_secs: float = 600


class _Evaluator(tf.train.CheckpointSaverListener):
    def __init__(self, trainer: Trainer, spec: EvalSpec, max_steps: int | None) -> None:
        self._trainer, self._spec, self._max_steps = trainer, spec, max_steps
        self._first_step: int | None = None
        self._last_step: int | None = None
        self._next_time = 0.0
        self.result: tuple[Any, list[Any]] = (None, [])

    def after_save(self, session: Any, step: int) -> None:
        if self._first_step is None:  # saved before any training
            self._first_step = step
        elif time.monotonic() >= self._next_time:
            self._evaluate(step)

    def end(self, session: Any, step: int) -> None:
        if step != self._last_step:
            self._evaluate(step)

    def _evaluate(self, step: int) -> None:
        trainer, spec = self._trainer, self._spec
        self._last_step, self._next_time = step, time.monotonic() + spec.throttle_secs
        checkpoint = trainer.latest_checkpoint()
        metrics = trainer.evaluate(spec.input_fn, spec.steps, spec.hooks, checkpoint, spec.name)
        is_final = self._max_steps is not None and step >= self._max_steps
        exports = [
            exporter.export(
                trainer,
                f"{trainer.model_dir}/export/{exporter.name}",
                checkpoint,
                metrics,
                is_final,
            )
            for exporter in tf.nest.flatten(spec.exporters or ())
        ]
        self.result = (metrics, exports)


def train_and_evaluate(
    estimator: Trainer, train_spec: TrainSpec, eval_spec: EvalSpec
) -> tuple[Any, list[Any]]:
    """Trains, evaluating along the way. Returns the last metrics, and their exports' paths."""
    evaluator = _Evaluator(estimator, eval_spec, train_spec.max_steps)
    estimator.train(
        train_spec.input_fn,
        hooks=train_spec.hooks,
        max_steps=train_spec.max_steps,
        saving_listeners=[*(train_spec.saving_listeners or ()), evaluator],
    )
    return evaluator.result
