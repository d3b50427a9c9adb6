"""Describe what model_fn does besides computing its outputs: the optimizer, and side effects."""

from __future__ import annotations

import re
from typing import Any, Iterator

import tensorflow.compat.v1 as tf
from tensorflow import Variable  # The base class, which compat.v1's is not.

from ..graphs import ancestors
from . import norms
from .call_tree import CallTree, LibraryCall, Site
from .steps import GET_VARIABLE, plain, variable_behind

_SCHEDULES = ("legacy_learning_rate_decay.py", "learning_rate_decay.py")
_ASSERTIONS = ("check_ops.py", "control_flow_assert.py")
_UPDATES = ("Assign", "ResourceScatter", "Scatter")
_BRANCHES = ("If", "StatefulPartitionedCall")
_GRADIENTS = (("gradients_impl.py", "gradients"), ("gradients_impl.py", "gradients_v2"))
_CORE_COUNTS = (
    ("internals.py", "tpu_cores"),
    ("tpu_function.py", "number_of_shards"),
    ("tpu_trainer.py", "num_replicas"),
)
_NOT_SETTINGS = ("name", "use_locking", "global_step", "use_own_namescope_for_non_slot_vars")


def is_watched(function: tuple[str, str]) -> bool:
    file, name = function
    in_file = file in (*_SCHEDULES, *_ASSERTIONS) and name[0] not in "_<"
    by_name = name in ("apply_gradients", "clip_by_global_norm")
    return in_file or by_name or function in (*_GRADIENTS, *_CORE_COUNTS)


def _settings(values: dict[str, Any]) -> dict[str, Any]:
    named = ((name.strip("_"), value) for name, value in values.items())
    known = {name: plain(value) for name, value in named if not isinstance(value, Variable)}
    return {
        name: value
        for name, value in known.items()
        if name not in _NOT_SETTINGS and not re.match(r"self_|.*_(t|tensor)$", name)
        if isinstance(value, (int, float))
        or (isinstance(value, list) and value and None not in value)
    }


def optimization(tree: CallTree) -> Iterator[tuple[str, dict[str, Any], Site]]:
    """The optimizers, schedules and clipping, each with its settings and its place.

    A hand-written schedule has no name.
    """
    indices = {op: index for index, op in enumerate(tree.graph.get_operations())}
    for call in tree.library_calls:
        file, name = call.function
        if name == "apply_gradients":
            optimizer = call.arguments.get("self")
            if not hasattr(optimizer, "__dict__") or "_opt" in vars(optimizer):  # A wrapper.
                continue
            yield type(optimizer).__name__, _settings(vars(optimizer)), call.site
            for attribute in ("_learning_rate", "_lr", "learning_rate"):
                rate: Any = vars(optimizer).get(attribute)
                if tf.is_symbolic_tensor(rate) and plain(rate) is None and rate.op in indices:
                    yield "", {}, tree.site_of(indices[rate.op])
        elif name == "clip_by_global_norm":
            yield name, _settings({"clip_norm": call.arguments["clip_norm"]}), call.site
        elif file in _SCHEDULES and call.is_users:
            yield name, _settings(call.arguments), call.site


def side_effects(tree: CallTree, loss: Any) -> Iterator[tuple[str, str, Site]]:
    """The kind, variable and place of all that no output needs."""
    accounted_for = {index for call in tree.library_calls if _is_known(call) for index in call.ops}
    for call in tree.library_calls:
        if call.function[0] in _ASSERTIONS and call.is_users and _checks_data(call):
            yield "assertion", "", call.site
        elif call.function in _CORE_COUNTS and call.is_users:
            yield "cores", "", call.site
        elif call.function in _GRADIENTS and loss is not None and _is_of_another(call, loss):
            yield "objective", "", call.site
    constrained = {v.op for v in tf.trainable_variables() if v.constraint}
    trainable = {variable.op.name for variable in tf.trainable_variables()}
    for index, op in enumerate(tree.graph.get_operations()):
        site = tree.site_of(index)
        if op in constrained:
            yield "constraint", op.name, site
        if index in accounted_for:
            continue
        if op.type.startswith(_UPDATES) and not _initializes(op):
            name = variable_behind(op.inputs[0])
            if name:
                yield "update", name, site
        elif op.type in _BRANCHES:  # Its trainable ones are the optimizer's business.
            yield from (("update", n, site) for n in _handed_to(op) if n not in trainable)
        elif op.type == "CheckNumerics":
            yield "assertion", "", site
        elif op.type in ("Print", "PrintV2") or op.type.endswith(("Summary", "SummaryV2")):
            yield "summary", "", site


def _is_of_another(call: LibraryCall, loss: Any) -> bool:
    """Whether these are the variables' gradients of something else than a multiple of `loss`."""
    ys, xs = (tf.nest.flatten(call.arguments[name]) for name in ("ys", "xs"))
    return any(map(variable_behind, xs)) and any(_unscaled(y) is not _unscaled(loss) for y in ys)


def _unscaled(loss: Any) -> Any:
    """What it is the mean, the sum or a positive multiple of."""
    while tf.is_symbolic_tensor(loss) and loss.shape.rank == 0:
        kind, inputs = loss.op.type, list(loss.op.inputs)
        is_scaled = kind in ("Mul", "RealDiv") and _is_scale(inputs[1])
        if is_scaled or kind in ("Identity", "Cast", "Mean", "Sum", "CrossReplicaSum"):
            loss = inputs[0]
        elif kind == "Mul" and _is_scale(inputs[0]):
            loss = inputs[1]
        else:
            break
    return loss


def _is_scale(tensor: Any) -> bool:
    """A dynamic loss scale is a variable."""
    return bool(variable_behind(tensor)) or (plain(tensor) or 0) > 0


def _is_known(call: LibraryCall) -> bool:
    is_norm = call.function in norms.READERS
    return is_norm or call.function == GET_VARIABLE or call.function[1] == "apply_gradients"


def _checks_data(call: LibraryCall) -> bool:
    tensors = filter(tf.is_tensor, tf.nest.flatten(list(call.arguments.values())))
    return any(tf.get_static_value(tensor) is None for tensor in tensors)


def _initializes(op: Any) -> bool:
    return op.name == f"{op.inputs[0].op.name}/Assign" or op.name.startswith("checkpoint_init")


def updated_by(spec: Any) -> set[str]:
    """The variables that a step assigns to. slim's batch norm may do so on the way to the loss."""
    ends = (getattr(op, "op", op) for op in tf.nest.flatten([spec.train_op, spec.loss]))
    seen = ancestors(op for op in ends if isinstance(op, tf.Operation))
    updates = (op for op in seen if op.type.startswith(_UPDATES) or "Apply" in op.type)
    # As where a tf.cond applies accumulated gradients.
    in_branches = (name for op in seen if op.type in _BRANCHES for name in _handed_to(op))
    return {*filter(None, (variable_behind(op.inputs[0]) for op in updates)), *in_branches}


def _handed_to(branch: Any) -> Iterator[str]:
    """The variables that it may assign to."""
    return filter(None, (variable_behind(x) for x in branch.inputs if x.dtype == tf.resource))
