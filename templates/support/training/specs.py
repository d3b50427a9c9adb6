"""What a model_fn returns."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from .host_calls import HostCallHook, call_with
from .serving import with_default_output

_HOOK_FIELDS = ("training_chief_hooks", "training_hooks", "evaluation_hooks", "prediction_hooks")


class ModeKeys:
    TRAIN = "train"
    EVAL = "eval"
    PREDICT = "infer"


class _StepFields(NamedTuple):
    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metric_ops: Any = None
    export_outputs: Any = None
    training_chief_hooks: Any = ()
    training_hooks: Any = ()
    scaffold: Any = None
    evaluation_hooks: Any = ()
    prediction_hooks: Any = ()


class StepSpec(_StepFields):
    """One step of the model, as graph tensors and ops. Takes the place of EstimatorSpec.

    Fields that are left out get EstimatorSpec's defaults, for code that wraps a model_fn.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> StepSpec:
        given = _StepFields(*args, **kwargs)
        fields = _with_hook_tuples(given._asdict())
        fields["scaffold"] = given.scaffold or tf.train.Scaffold()
        if given.eval_metric_ops is None:
            fields["eval_metric_ops"] = {}
        if given.mode == ModeKeys.PREDICT:
            fields["export_outputs"] = with_default_output(given.export_outputs, given.predictions)
        elif given.predictions is None:
            fields["predictions"] = {}
        return super().__new__(cls, **fields)

    def _replace(self, **changes: Any) -> StepSpec:
        return StepSpec(**{**self._asdict(), **changes})


class _TPUStepFields(NamedTuple):
    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metrics: Any = None
    export_outputs: Any = None
    scaffold_fn: Any = None
    host_call: Any = None
    training_hooks: Any = ()
    evaluation_hooks: Any = ()
    prediction_hooks: Any = ()


class TPUStepSpec(_TPUStepFields):
    """A step with parts that run on the host. Takes the place of TPUEstimatorSpec.

    `eval_metrics` and `host_call` are each a function and a list or dict of tensors. The function
    receives those tensors from all replicas, joined along the first axis.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> TPUStepSpec:
        return super().__new__(cls, **_with_hook_tuples(_TPUStepFields(*args, **kwargs)._asdict()))

    def without_host_calls(self) -> StepSpec:
        shared = {name: getattr(self, name) for name in self._fields if name in StepSpec._fields}
        return StepSpec(**shared, scaffold=self.scaffold_fn() if self.scaffold_fn else None)

    def as_estimator_spec(self) -> StepSpec:
        """The same step for one device, where the host's parts are simply more of the graph."""
        spec = self.without_host_calls()
        if self.eval_metrics:
            spec = spec._replace(eval_metric_ops=call_with(*self.eval_metrics))
        if self.host_call:
            hook = HostCallHook(call_with(*self.host_call))
            lists = ("training_hooks", "evaluation_hooks", "prediction_hooks")
            hooks = {name: (*getattr(spec, name), hook) for name in lists}
            spec = spec._replace(**hooks)
        return spec


def _with_hook_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v or ()) if name in _HOOK_FIELDS else v for name, v in fields.items()}


def for_one_device(returned: Any) -> Any:
    """What model_fn returned, with any parts for the host built into the graph."""
    return returned.as_estimator_spec() if hasattr(returned, "host_call") else returned


def step_spec(returned: Any, mode: str) -> StepSpec:
    """What model_fn returned, checked, and without any parts for the host."""
    # Not isinstance: a library that is shipped on its own has its own copy of these classes.
    spec = returned.without_host_calls() if hasattr(returned, "host_call") else returned
    if not hasattr(spec, "eval_metric_ops"):
        raise ValueError(f"model_fn must return a StepSpec or a TPUStepSpec, not {returned!r}.")
    required = {
        ModeKeys.TRAIN: ("loss", "train_op"),
        ModeKeys.EVAL: ("loss",),
        ModeKeys.PREDICT: ("predictions",),
    }
    for name in required[mode]:
        if getattr(spec, name) is None:
            raise ValueError(f"model_fn must return {name} in mode {mode!r}.")
    return StepSpec(*spec)
