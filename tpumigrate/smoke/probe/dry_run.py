"""The checks on a model_fn that has been built for a pretend TPU."""

from __future__ import annotations

import contextlib
import time
from typing import Any, Iterator

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import func_graph

from . import blame, calls, graphs, journal, patching
from .compare import distance
from .journal import TOLERANCE, Place
from .xla_step import XlaStep

LONGEST_LOOP = 100
SECONDS_OF_SINGLE_STEPS = 10


@contextlib.contextmanager
def finding_causes(call: calls.Call) -> Iterator[None]:
    """TPUEstimator checks what the user's functions return only after they have returned."""
    pipeline: list[Any] = []

    try:
        with patching.wrapped(func_graph.FuncGraph, "__init__", _collecting(pipeline)):
            yield
    except Exception as error:
        if "static shape" in str(error) or (call.traced is None and "shape" in str(error)):
            blame.blamed(error, _lost_shape(pipeline) + blame.defined_at(call.input_fn))
        elif call.traced and "Non-resource" in str(error):
            old = [op for op in call.traced.graph.get_operations() if op.type == "VariableV2"]
            blame.blamed(error, [place for op in old for place in blame.created_at(op)])
        elif call.traced and call.traced.spec and "CrossShardOptimizer" in str(error):
            train_op = call.traced.spec.train_op
            blame.blamed(error, blame.created_at(getattr(train_op, "op", train_op)))
        raise


def _collecting(found: list[Any]) -> patching.Wrapper:
    def construct(original: Any, graph: Any, *args: Any, **kwargs: Any) -> None:
        original(graph, *args, **kwargs)
        found.append(graph)

    return construct


def _lost_shape(functions: list[Any]) -> list[Place]:
    """Where the last of the pipeline's functions to lose a static shape lost it."""
    for function in reversed(functions):
        for output in function.outputs:
            if not output.shape.is_fully_defined():
                op = graphs.where_shape_was_lost(output)
                places = blame.created_at(op)
                if op.type != "Placeholder" and places and not journal.is_support(places[0][0]):
                    return places
    return []


def check_static_shapes(inputs: Any, first_axis: int = 0) -> None:
    """In TPUEstimator's words, which the rules know."""
    for tensor in filter(tf.is_tensor, tf.nest.flatten(inputs, expand_composites=True)):
        if not tensor.shape[first_axis:].is_fully_defined():
            raise blame.CheckFailed(
                "The features to the model returned by input_fn must have static shape."
                f" One core gets a tensor of shape {tensor.shape}."
            )


def check_model_fn(call: calls.Call, cores: int) -> None:
    traced = call.traced
    check_static_shapes([traced.arguments.get(name) for name in ("features", "labels")])
    if call.kind == "train" and call.cores > 1:
        graphs.check_gradients_are_summed(traced.graph, traced.spec.train_op)
    journal.emit("built", call=call.label, cores=cores)
    call.built = traced


def check_long_loop(call: calls.Call, iterations_per_loop: Any) -> None:
    """dynamic_rnn was reported to train differently in one long loop than in single steps."""
    if not (call.built and call.built.has_dynamic_rnn and call.batches) or iterations_per_loop == 1:
        return
    longest = iterations_per_loop if isinstance(iterations_per_loop, int) else LONGEST_LOOP
    with XlaStep(call.built, call.cores) as step:
        if step.is_random:
            journal.note("Loop lengths were not compared: the model's random ops cannot be pinned.")
            return
        data, start = step.stack(call.batches), step.variables()
        step.run(data, 0, 1)
        count, deadline = 1, time.monotonic() + SECONDS_OF_SINGLE_STEPS
        while count < min(longest, LONGEST_LOOP) and (count < 2 or time.monotonic() < deadline):
            step.run(data, count, count + 1)
            count += 1
        singles = step.variables()
        step.load(start)
        step.run(data, 0, count)
        pairs = [np.concatenate([*map(np.ravel, values)]) for values in (singles, step.variables())]
    gap, matches = distance(pairs[0], pairs[1], TOLERANCE)
    journal.emit("long_loop", steps=count, gap=gap, matches=matches)
