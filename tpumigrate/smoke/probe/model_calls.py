"""Wrap train, evaluate and predict of an object shaped like an Estimator."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import tensorflow.compat.v1 as tf

from . import blame, budget, calls, journal, patching, stand_in
from .journal import plan
from .model_fn import observed_input_fn, observed_model_fn

MOST_MODELS = 3  # Of those that one loop makes, as in a sweep.

# Given the call, the original method and its bound arguments; returns the method's result.
Run = Callable[[calls.Call, Any, Any], Any]


class GraphBuilt(BaseException):
    """Not an Exception, which TPUEstimator would catch."""


class Recorder(tf.train.SessionRunHook):
    """Reports each step, and stops after the last."""

    def __init__(self, call: calls.Call) -> None:
        self._call = call

    def _keep_variables(self, session: Any) -> None:
        if self._call.kind == "train" and plan.mode == "parity":
            variables = session.graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
            self._call.variables(session.run({v.op.name: v for v in variables}))

    def after_create_session(self, session: Any, _coordinator: Any) -> None:
        self._keep_variables(session)

    def before_run(self, _context: Any) -> Any:
        loss = self._call.traced.spec.loss
        return tf.train.SessionRunArgs([] if loss is None else [loss])

    def after_run(self, context: Any, values: Any) -> None:
        self._call.step(*values.results)
        self._keep_variables(context.session)
        if self._call.is_done:
            context.request_stop()


def one_core_batch(size: int | None, call: calls.Call, pipeline: int) -> int | None:
    """The batch size that input_fn gets on the TPU, for a stand-in that has one core."""
    per_shard_v1, per_host_v2, broadcast = 1, 3, 4
    per_core = pipeline == per_host_v2 or (pipeline == per_shard_v1 and call.kind == "train")
    share = call.cores if per_core else call.cores // stand_in.CORES_PER_HOST
    return max(1, size // share) if size and share and pipeline != broadcast else size


def is_built(call: calls.Call, original: Any, bound: Any) -> bool:
    """Make the call as far as GraphBuilt. It may have nothing to do, and return before that."""
    try:
        result = original(*bound.args, **bound.kwargs)
        if call.kind == "predict":
            next(result, None)
    except GraphBuilt:
        return True
    return False


def by_name(structure: Any) -> dict[Any, Any]:
    named = isinstance(structure, dict) and not any(map(tf.nest.is_nested, structure.values()))
    return dict(structure if named else enumerate(tf.nest.flatten(structure)))


def run_recorded(call: calls.Call, original: Any, bound: Any) -> Any:
    bound.arguments["hooks"] = [Recorder(call), *(bound.arguments["hooks"] or ())]
    return original(*bound.args, **bound.kwargs)


def _construct(original: Any, *args: Any, **kwargs: Any) -> None:
    bound = patching.bind(original, *args, **kwargs)
    if "_smoke_call" not in vars(args[0]):  # Otherwise a subclass is calling its base.
        args[0]._smoke_call = None
        bound.arguments["model_fn"] = observed_model_fn(bound.arguments["model_fn"])
    original(*bound.args, **bound.kwargs)


def wrap_calls(owner: Any, cores: Callable[[Any, str], int], run: Run) -> None:
    """`cores(model, kind)` is the size of the TPU that a call asks for, or 0."""

    def once_per_loop(kind: str) -> patching.Wrapper:
        def method(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
            if vars(model).get("_smoke_call") == kind:  # A subclass is calling its base.
                return original(model, *args, **kwargs)
            here, loop = budget.site(kind, model.model_dir), budget.site(kind)
            if here.runs and kind != "predict":
                return here.skip()
            here.runs, loop.runs = here.runs + 1, loop.runs + 1
            if loop.runs > MOST_MODELS:
                loop.end_script()
            call = calls.Call(kind, cores(model, kind))
            bound = patching.bind(original, model, *args, **kwargs)
            bound.arguments["input_fn"] = observed_input_fn(bound.arguments["input_fn"], call)
            if call.cores:
                stand_in.asks_for_tpu(call.cores)
            if kind == "predict":
                return _predictions(call, model, lambda: run(call, original, bound))
            here.result = _within(call, model, lambda: run(call, original, bound))
            if kind == "evaluate" and here.result:
                call.keep("results", by_name(here.result), call.steps)
            return here.result

        return method

    patching.wrap(owner, "__init__", _construct)
    for kind in filter(vars(owner).__contains__, ("train", "evaluate", "predict")):
        patching.wrap(owner, kind, once_per_loop(kind))


def _within(call: calls.Call, model: Any, action: Callable[[], Any]) -> Any:
    outer, model._smoke_call = vars(model).get("_smoke_call"), call.kind
    try:
        with call.running():
            return action()
    except tf.train.NanLossDuringTrainingError:
        call.step(float("nan"))
        raise
    except Exception as error:
        # Once model_fn has returned, all that the stack shows of the user's code is this call.
        traced, places = call.traced, journal.users_only(blame.raised_at(error))
        raised = [path for path, _ in places if not journal.is_support(path)]
        if traced and traced.spec and not (call.steps or raised or hasattr(error, "op")):
            blame.blamed(error, traced.spec_places + blame.defined_at(traced.model_fn))
        raise
    finally:
        model._smoke_call = outer


def _predictions(call: calls.Call, model: Any, start: Callable[[], Any]) -> Iterator[Any]:
    """The script's own code runs between the rows, outside the call."""
    rows = _within(call, model, start)
    end = object()
    kept = 0
    while True:
        row = _within(call, model, lambda: next(rows, end))
        if row is end:
            break
        if kept < call.steps:  # The first row of each batch.
            kept = call.steps
            call.keep("results", by_name(row), kept)
        yield row
    if call.is_done:
        budget.made_up.append(budget.CUT_PREDICTIONS)
