"""Read the normalization layers of tf.layers, tf.keras and slim."""

from __future__ import annotations

from typing import Any

from .call_tree import LibraryCall
from .steps import Reader, Steps, plain

# TensorFlow's fused batch norm silently raises a smaller epsilon to this.
_FUSED_EPSILON = 1.001e-5
_STATISTICS = ("gamma", "beta", "moving_mean", "moving_variance")


def _add(call: LibraryCall, steps: Steps, op: str, owner: Any, **attrs: Any) -> None:
    weights = {role: owner.get(role) for role in _STATISTICS}
    steps.stands_for(call.result, steps.add(op, [call.arguments["inputs"]], weights, **attrs))


def _batch_norm(call: LibraryCall, steps: Steps) -> None:
    layer = call.arguments["self"]
    training = plain(call.locals["training"])
    is_plain = not (layer.renorm or layer.virtual_batch_size or layer.adjustment)
    if is_plain and training is not None and len(layer.axis) == 1:
        _add(
            call,
            steps,
            "BatchNormalization",
            vars(layer),
            axis=layer.axis[0],
            momentum=layer.momentum,
            epsilon=max(layer.epsilon, _FUSED_EPSILON) if layer.fused else layer.epsilon,
            training=bool(training),
            fused=bool(layer.fused),
        )


def _slim_batch_norm(call: LibraryCall, steps: Steps) -> None:
    given, fused = call.arguments, call.function[1] == "_fused_batch_norm"
    training = plain(given["is_training"])
    # Without variables of its own, it has handed the work to one of the other readers' functions.
    if "moving_mean" in call.locals and training is not None and given.get("batch_weights") is None:
        _add(
            call,
            steps,
            "BatchNormalization",
            call.locals,
            axis=1 if given["data_format"] == "NCHW" else -1,
            momentum=given["decay"],
            epsilon=max(given["epsilon"], _FUSED_EPSILON) if fused else given["epsilon"],
            training=bool(training),
            fused=fused,
        )


def _layer_norm(call: LibraryCall, steps: Steps) -> None:
    layer = call.arguments["self"]
    _add(call, steps, "LayerNormalization", vars(layer), axis=layer.axis, epsilon=layer.epsilon)


def _slim_layer_norm(call: LibraryCall, steps: Steps) -> None:
    found, rank = call.locals, call.result.shape.rank
    # Keras has a scale and an offset for exactly the axes that it normalizes.
    if found["begin_params_axis"] % rank == found["begin_norm_axis"]:
        axes, epsilon = found["norm_axes"], found["variance_epsilon"]
        _add(call, steps, "LayerNormalization", found, axis=axes, epsilon=epsilon)


def _group_norm(call: LibraryCall, steps: Steps) -> None:
    layer = call.arguments["self"]
    attrs = {"groups": layer.groups, "axis": layer.axis, "epsilon": layer.epsilon}
    _add(call, steps, "GroupNormalization", vars(layer), **attrs)


def _slim_group_norm(call: LibraryCall, steps: Steps) -> None:
    found, rank = call.locals, call.result.shape.rank
    axis = found["channels_axis"]
    if {0, axis, *found["reduction_axes"]} == {*range(rank)} and 0 not in found["reduction_axes"]:
        attrs = {"groups": found["groups"], "axis": axis, "epsilon": found["epsilon"]}
        _add(call, steps, "GroupNormalization", found, **attrs)


def _slim_instance_norm(call: LibraryCall, steps: Steps) -> None:
    found = call.locals
    attrs = {"groups": -1, "axis": found["reduction_axis"], "epsilon": found["epsilon"]}
    _add(call, steps, "GroupNormalization", found, **attrs)


# These apply their activation_fn themselves, so the layer ends before they return.
SLIM_READERS: dict[tuple[str, str], Reader] = {
    ("layers.py", "_fused_batch_norm"): _slim_batch_norm,
    ("layers.py", "batch_norm"): _slim_batch_norm,
    ("layers.py", "layer_norm"): _slim_layer_norm,
    ("normalization.py", "group_norm"): _slim_group_norm,
    ("normalization.py", "instance_norm"): _slim_instance_norm,
}
READERS: dict[tuple[str, str], Reader] = {
    **SLIM_READERS,
    ("batch_normalization.py", "call"): _batch_norm,
    ("group_normalization.py", "call"): _group_norm,
    ("layer_normalization.py", "call"): _layer_norm,
}
