"""Count and cut the steps of hand-written loops: tf.function, Session.run and GradientTape."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.client import session

from . import budget, calls, graphs, journal, patching, strategy
from .journal import plan

# Calls that do not train may be preparing data, where a stale result would do harm.
MOST_OTHER_CALLS = 1000
_NO_WORK = {"Const", "Identity", "NoOp", "ReadVariableOp", "VarHandleOp", "VariableV2"}

_graphs_run: list[Any] = []
_inside: list[budget.Site] = []


def values_of(variables: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable in variables:
        name = (getattr(variable, "path", None) or variable.name).split(":")[0]
        if "/replica_" not in name and "_replica_" not in name:
            name += f" ({len(values)})" if name in values else ""
            eager = tf.executing_eagerly()
            values[name] = variable.numpy() if eager else tf.keras.backend.get_value(variable)
    return values


def _loss_in(result: Any) -> Any:
    """The value named loss, or else the first floating-point scalar."""
    if isinstance(result, dict) and "loss" in result:
        result = result["loss"]
    for value in tf.nest.flatten(result):
        replicas = getattr(value, "values", None)
        parts = replicas if isinstance(replicas, tuple) else [value]
        if hasattr(parts[0], "dtype") and "float" in str(parts[0].dtype) and parts[0].shape == ():
            return np.mean([np.asarray(part) for part in parts])
    return None


def _from_script() -> bool:
    in_script = any(journal.is_users(path) for path, _ in journal.stack())
    return in_script and not _inside and calls.current() is None


def _is_spent(here: budget.Site, is_step: bool) -> bool:
    here.runs += 1
    if here.runs > MOST_OTHER_CALLS and not is_step:
        here.end_script()
    return is_step and here.call.is_done


def _perform(here: budget.Site, original: Any, *args: Any, **kwargs: Any) -> None:
    _inside.append(here)
    try:
        here.result = original(*args, **kwargs)
    finally:
        _inside.pop()


def _call_flat(original: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    if not tf.executing_eagerly():
        return original(function, *args, **kwargs)
    if _inside:
        _graphs_run.append(function.graph)
    if strategy.is_for_tpu(function.graph):
        return strategy.check_traced(function)
    return original(function, *args, **kwargs)


def _function(original: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    direct = journal.is_users(sys._getframe(2).f_code.co_filename)
    if not (direct and tf.executing_eagerly() and _from_script()):
        return original(function, *args, **kwargs)
    here = budget.site(function._name)
    if _is_spent(here, here.call is not None and here.call.kind != "function"):
        return here.skip()
    _graphs_run.clear()
    _perform(here, original, function, *args, **kwargs)
    graph = _graphs_run[-1] if _graphs_run else tf.Graph()
    if here.call is None:
        trains = graphs.trains((node.name, node.op) for node in graphs.all_nodes(graph))
        replicated = strategy.ran_in(graph)
        here.call = calls.Call("train" if trains else "evaluate" if replicated else "function")
    if not here.call.is_done:
        here.call.step(None if here.call.kind == "function" else _loss_in(here.result))
        if here.call.kind == "train":
            here.call.variables(values_of(graph.variables))
        elif here.call.kind == "function":
            results = filter(tf.is_tensor, tf.nest.flatten(here.result, expand_composites=True))
            here.call.keep("results", dict(enumerate(results)), here.call.steps)
    return here.result


@functools.lru_cache(maxsize=None)
def _kind_of_run(fetches: frozenset[Any]) -> str | None:
    ops = graphs.ancestors(getattr(fetch, "op", fetch) for fetch in fetches)
    if graphs.trains((op.name, op.type) for op in ops):
        return "train"
    gives_numbers = any(getattr(fetch, "dtype", tf.string) != tf.string for fetch in fetches)
    return "session run" if gives_numbers and {op.type for op in ops} - _NO_WORK else None


def _session_run(original: Any, sess: Any, fetches: Any, *args: Any, **kwargs: Any) -> Any:
    if not _from_script():
        return original(sess, fetches, *args, **kwargs)
    try:
        parts = tf.nest.flatten(fetches, expand_composites=True)
        elements = (sess.graph.as_graph_element(getattr(p, "op", p)) for p in parts)
        wanted = frozenset(p if isinstance(p, tf.Tensor) else e for p, e in zip(parts, elements))
    except (TypeError, ValueError, KeyError):  # Session.run says it better.
        wanted = frozenset()
    kind = _kind_of_run(wanted)
    if kind is None:
        return original(sess, fetches, *args, **kwargs)
    here = budget.site(kind, sess.graph)
    here.call = here.call or calls.Call(kind)
    if _is_spent(here, kind == "train"):
        return here.skip()
    _perform(here, original, sess, fetches, *args, **kwargs)
    if kind == "train":
        here.call.step(_loss_in(here.result))
        variables = sess.graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
        with_values = {v.op.name: v for v in variables if plan.mode == "parity" or v.trainable}
        here.call.variables(original(sess, with_values))
    elif not here.call.is_done:
        here.call.step()
        here.call.keep("results", dict(enumerate(tf.nest.flatten(here.result))), here.call.steps)
    return here.result


def _gradient(original: Any, tape: Any, target: Any, *args: Any, **kwargs: Any) -> Any:
    if tf.executing_eagerly() and _from_script():
        here = budget.site("gradient")
        here.call = here.call or calls.Call("train")
        if here.call.is_done:  # There is no one call whose result could be given again.
            here.end_script()
        here.call.step(_loss_in(target))
    return original(tape, target, *args, **kwargs)


def install() -> None:
    from tensorflow.python.eager import def_function, function

    patching.wrap(def_function.Function, "__call__", _function)
    patching.wrap(function.ConcreteFunction, "_call_flat", _call_flat)
    patching.wrap(session.BaseSession, "run", _session_run)
    patching.wrap(tf.GradientTape, "gradient", _gradient)
