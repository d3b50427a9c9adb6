"""Training: the standard hooks, and Keras's `fit`."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
import tf_keras

from .config import RunConfig
from .internals import eager_mode
from .run import Run
from .step_model import StepModel
from .tracing import Trace

_ENDLESS = 2**31 - 1


def add_saver(config: RunConfig, scaffold: tf.train.Scaffold) -> None:
    if not (scaffold.saver or tf.get_collection(tf.GraphKeys.SAVERS)):
        saver = tf.train.Saver(
            max_to_keep=config.keep_checkpoint_max,
            keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
            save_relative_paths=True,
            defer_build=True,  # hooks may still add variables
        )
        tf.add_to_collection(tf.GraphKeys.SAVERS, saver)


def keeping_appointments(steps: int, config: RunConfig, hooks: Sequence[Any]) -> int:
    """The steps per execution off a TPU, where nothing waits for an execution to end."""
    intervals = [config.save_summary_steps, config.log_step_count_steps]
    has_summaries = config.save_summary_steps and tf.get_collection(tf.GraphKeys.SUMMARIES)
    if hooks or has_summaries or any(every < steps for every in intervals if every):
        return 1
    return math.gcd(steps, config.save_checkpoints_steps or 0)


def standard_hooks(
    trace: Trace, config: RunConfig, scaffold: Any, given: Sequence[Any], listeners: Sequence[Any]
) -> list[Any]:
    """Stop at a NaN loss, log, write summaries and save checkpoints."""
    hooks = [tf.train.NanTensorHook(trace.loss)]
    if config.log_step_count_steps:
        every = config.log_step_count_steps
        logged = {"loss": trace.loss, "step": trace.global_step}
        hooks.append(tf.train.LoggingTensorHook(logged, every_n_iter=every))
        hooks.append(tf.train.StepCounterHook(every, output_dir=config.model_dir))
    if config.save_summary_steps:
        if all(summary.op.name != "loss" for summary in tf.get_collection(tf.GraphKeys.SUMMARIES)):
            tf.summary.scalar("loss", trace.loss)
        hooks.append(
            tf.train.SummarySaverHook(
                config.save_summary_steps, output_dir=config.model_dir, scaffold=scaffold
            )
        )
    savers = [hook for hook in given if isinstance(hook, tf.train.CheckpointSaverHook)]
    if savers:
        own = savers[0]._listeners
        own += [listener for listener in listeners if listener not in own]
    elif config.save_checkpoints_steps or config.save_checkpoints_secs:
        hooks.append(
            tf.train.CheckpointSaverHook(
                config.model_dir,
                save_secs=config.save_checkpoints_secs or None,
                save_steps=config.save_checkpoints_steps or None,
                scaffold=scaffold,
                listeners=list(listeners),
                save_graph_def=config.checkpoint_save_graph_def,
            )
        )
    elif listeners:
        raise ValueError("saving_listeners were given, but no checkpoints are saved.")
    return hooks


class ProgressBar(tf_keras.callbacks.Callback):
    """Counts global steps, so a resumed run starts where the last one ended."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._bar = tf_keras.utils.Progbar(run.last_step, stateful_metrics=["loss"])

    def on_train_batch_end(self, batch: int, logs: Mapping[str, Any]) -> None:
        self._bar.update(self._run.global_step, list(logs.items()), finalize=False)

    def on_train_end(self, logs: Any = None) -> None:
        self._bar.update(self._run.global_step, finalize=True)


def fit(
    run: Run, data: Any, steps_per_execution: int, callbacks: Sequence[Any], verbose: bool | None
) -> StepModel:
    """Trains until the global step is `run.last_step`, the input ends or something says stop."""

    def execute(iterator: Any, steps: int) -> dict[str, Any]:
        if run.last_step is not None:
            steps = min(steps, run.last_step - run.global_step)
        more_input = run.execute(iterator, steps)
        finished = run.last_step is not None and run.global_step >= run.last_step
        if finished or run.hooks.stop_requested or not more_input:
            model.stop_training = True
        return {} if run.loss is None else {"loss": run.loss}

    if sys.stdout.isatty() if verbose is None else verbose:
        callbacks = [*callbacks, ProgressBar(run)]
    with eager_mode():
        with run.strategy.scope():
            replicated = [v for name, v in run.variables.items() if name in run.trace.replicated]
            model = StepModel(replicated, execute)
            model.compile(steps_per_execution=steps_per_execution)
        steps = _ENDLESS if run.last_step is None else run.last_step - run.global_step
        # One epoch is enough unless train_op leaves the global step behind.
        model.fit(data, steps_per_epoch=steps, epochs=_ENDLESS, callbacks=callbacks, verbose=0)
    return model
