"""Read the library functions that expand into many ops as one step each.

A reader that adds no step leaves the call's own ops to be translated.
"""

from __future__ import annotations

from typing import Any, Callable

import tensorflow.compat.v1 as tf

from . import norms, recurrent
from .call_tree import LibraryCall
from .steps import Reader, Steps, plain


def _simple(op: str, *inputs: str, **attrs: str) -> Reader:
    """The step takes these arguments as its inputs, and others as its attributes."""

    def read(call: LibraryCall, steps: Steps) -> None:
        given = call.arguments
        values = {name: given[argument] for name, argument in attrs.items()}
        steps.stands_for(call.result, steps.add(op, [given[name] for name in inputs], **values))

    return read


def _either(given: dict[str, Any], *names: str) -> Any:
    """The value of an argument that has several names."""
    return next((given[name] for name in names if given.get(name) is not None), None)


def _dropout(call: LibraryCall, steps: Steps) -> None:
    x, rate, noise = (call.arguments[name] for name in ("x", "rate", "noise_shape"))
    if isinstance(noise, tf.TensorShape):
        noise = noise.as_list()
    if isinstance(noise, (list, tuple)):  # None stands for the input's own size.
        noise = [plain(size) for size in noise]
    shape = plain(noise)
    if plain(rate) is None or (noise is not None and shape is None):
        return
    shared = [axis - len(shape) for axis, size in enumerate(shape) if size == 1] if shape else []
    shared += range(-x.shape.rank, -len(shape)) if shape else []
    step = steps.add("Dropout", [x], rate=rate, shared_axes=sorted(shared), training=True)
    steps.stands_for(call.result, step)


def _convolution(op: str, *filters: str) -> Reader:
    def read(call: LibraryCall, steps: Steps) -> None:
        given = call.arguments
        x = _either(given, "input", "value")
        step = steps.add(
            op,
            [x, *(given[name] for name in filters)],
            strides=_either(given, "strides", "stride"),
            dilations=_either(given, "dilations", "rate"),
            padding=given["padding"],
            data_format=given["data_format"],
        )
        steps.stands_for(call.result, step)

    return read


def _moments(call: LibraryCall, steps: Steps) -> None:
    given = call.arguments
    keep = bool(_either(given, "keepdims", "keep_dims"))
    steps.stands_for(call.result, steps.add("Moments", [given["x"], given["axes"]], keep_dims=keep))


def _softmax(call: LibraryCall, steps: Steps) -> None:
    given = call.arguments
    op = "LogSoftmax" if "log" in given["compute_op"].__name__ else "Softmax"
    steps.stands_for(call.result, steps.add(op, [given["inputs"]], axis=given["dim"]))


def _filled(value: int) -> Reader:
    """Alone, these are one op when they are small and another when they are large."""

    def read(call: LibraryCall, steps: Steps) -> None:
        if call.result.shape.is_fully_defined() and call.result.shape.rank:
            number = call.result.dtype.as_numpy_dtype(value) if call.result.dtype.is_bool else value
            steps.stands_for(call.result, steps.add("Fill", [call.result.shape, number]))

    return read


def _softmax_cross_entropy(call: LibraryCall, steps: Steps) -> None:
    given = call.arguments
    axis = _either(given, "axis", "dim")
    inputs = [given["labels"], given["logits"]]
    step = steps.add("CrossEntropy", inputs, axis=-1 if axis is None else axis)
    steps.stands_for(call.result, step)


def _if_known(argument: str, read: Reader, test: Callable[[Any], bool]) -> Reader:
    return lambda call, steps: read(call, steps) if test(plain(call.arguments[argument])) else None


READERS: dict[tuple[str, str], Reader] = {
    **norms.READERS,
    ("rnn.py", "dynamic_rnn"): recurrent.read_dynamic_rnn,
    ("array_ops.py", "ones"): _filled(1),
    ("array_ops.py", "zeros"): _filled(0),
    ("math_ops.py", "tensordot"): _if_known(
        "axes", _simple("Tensordot", "a", "b", axes="axes"), lambda axes: axes is not None
    ),
    ("nn_ops.py", "_dropout"): _dropout,
    ("nn_ops.py", "_wrap_2d_function"): _softmax,
    ("nn_ops.py", "conv1d"): _convolution("Convolution", "filters"),
    ("nn_ops.py", "convolution_internal"): _convolution("Convolution", "filters"),
    ("nn_ops.py", "gelu"): _simple("Gelu", "features", approximate="approximate"),
    ("nn_ops.py", "softmax_cross_entropy_with_logits_v2_helper"): _softmax_cross_entropy,
    ("nn_ops.py", "sparse_softmax_cross_entropy_with_logits"): _simple(
        "SparseCrossEntropy", "labels", "logits"
    ),
    ("nn_impl.py", "depthwise_conv2d"): _convolution("DepthwiseConv2dNative", "filter"),
    ("nn_impl.py", "separable_conv2d"): _convolution(
        "SeparableConvolution", "depthwise_filter", "pointwise_filter"
    ),
    ("nn_impl.py", "moments"): _moments,
    ("nn_impl.py", "sigmoid_cross_entropy_with_logits"): _simple(
        "BinaryCrossEntropy", "labels", "logits"
    ),
    ("nn_impl.py", "swish"): _if_known("beta", _simple("Swish", "features"), lambda b: b == 1),
    ("losses_impl.py", "compute_weighted_loss"): _simple(
        "WeightedLoss", "losses", "weights", reduction="reduction"
    ),
}
