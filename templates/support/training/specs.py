"""What a model_fn returns."""

from __future__ import annotations

from typing import Any, NamedTuple

from .host_calls import HostCallHook, call_with


class ModeKeys:
    TRAIN = "train"
    EVAL = "eval"
    PREDICT = "infer"


class StepSpec(NamedTuple):
    """One step of the model, as graph tensors and ops. Takes the place of EstimatorSpec."""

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


class TPUStepSpec(NamedTuple):
    """A step with parts that run on the host. Takes the place of TPUEstimatorSpec.

    `eval_metrics` and `host_call` are each a function and a list or dict of tensors. The function
    receives those tensors from all replicas, joined along the first axis.
    """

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
            hooks: dict[str, Any] = {name: (*(getattr(spec, name) or ()), hook) for name in lists}
            spec = spec._replace(**hooks)
        return spec


def check_spec(spec: StepSpec, mode: str) -> None:
    required = {
        ModeKeys.TRAIN: ("loss", "train_op"),
        ModeKeys.EVAL: ("loss",),
        ModeKeys.PREDICT: ("predictions",),
    }
    for name in required[mode]:
        if getattr(spec, name) is None:
            raise ValueError(f"model_fn must return {name} in mode {mode!r}.")
