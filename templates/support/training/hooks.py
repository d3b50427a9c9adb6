"""Runs SessionRunHooks around the Keras step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .ordering import needed_ops, op_of, written_resources
from .session import LiveSession

# Runs the step with more ops, tensors to return and feeds; returns those tensors' values.
RunStep = Callable[[Sequence[Any], Sequence[tf.Tensor], Mapping[tf.Tensor, Any]], Mapping[Any, Any]]


class Hooks:
    """Calls the hooks as a MonitoredSession would, with one execution for each of its runs.

    What a hook asks for comes out of the step if the step computes it or if it needs the batch.
    The rest, and the making of summaries, is left to the host just after the step.
    """

    def __init__(self, hooks: Iterable[Any], session: LiveSession, step_fetches: Any) -> None:
        self._hooks = list(hooks)
        self._session = session
        self._step_ops = set(needed_ops(session.elements(step_fetches)))
        self._plans: dict[Any, tuple[list[Any], list[tf.Tensor]]] = {}
        self.stop_requested = False

    def after_create_session(self, coordinator: tf.train.Coordinator) -> None:
        with self._session.graph.as_default():
            for hook in self._hooks:
                hook.after_create_session(self._session, coordinator)

    def end(self) -> None:
        with self._session.graph.as_default():
            for hook in self._hooks:
                hook.end(self._session)

    def around(self, run_step: RunStep, original: Any) -> None:
        """Calls `before_run`, the step, and `after_run`. `original` is the step's own fetches."""
        session = self._session
        context = tf.train.SessionRunContext(tf.train.SessionRunArgs(original), session)
        with session.graph.as_default():
            requests = [hook.before_run(context) for hook in self._hooks]
        feeds = {}
        for hook, request in zip(self._hooks, requests):
            if request and request.options and request.options.trace_level:
                raise NotImplementedError(
                    f"{type(hook).__name__} traces Session.run, and Keras runs no Session. "
                    "Pass tf_keras.callbacks.TensorBoard(profile_batch=...) in callbacks instead."
                )
            for key, value in ((request and request.feed_dict) or {}).items():
                feeds[session.graph.as_graph_element(key)] = value
        fetches = [request and request.fetches for request in requests]
        effects, watched = self._plan(tuple(session.elements(fetches)))
        values = run_step(effects, watched, feeds)
        known = {**feeds, **{tensor: values[tensor] for tensor in watched}}
        done = [effect for effect in effects if isinstance(effect, tf.Operation)]
        results = session.run(fetches, known, already_run=done)
        with session.graph.as_default():
            for hook, result in zip(self._hooks, results):
                values = tf.train.SessionRunValues(result, tf.RunOptions(), tf.RunMetadata())
                hook.after_run(context, values)
        self.stop_requested |= context.stop_requested

    def _plan(self, elements: tuple[Any, ...]) -> tuple[Any, Any]:
        """The fetches that change something when run, and the tensors wanted from the step."""
        key = tuple(element.name for element in elements)
        if key not in self._plans:
            effects, watched, pending = [], [], list(elements)
            while pending:
                element = pending.pop()
                op = op_of(element)
                if op.type.endswith(("Summary", "SummaryV2")) and op is not element:
                    pending += op.inputs
                    continue
                ops = set(needed_ops([element]))
                needs_batch = not self._session.batch_ops.isdisjoint(ops)
                if op.type == "Const" or not (needs_batch or op in self._step_ops):
                    continue
                if op is element or any(map(written_resources, ops - self._step_ops)):
                    effects.append(element)
                if op is not element:
                    watched.append(element)
            self._plans[key] = (effects, watched)
        return self._plans[key]
