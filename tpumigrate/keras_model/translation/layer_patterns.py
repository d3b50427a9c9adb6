"""The nodes for which Keras has a layer that computes the same."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tpumigrate.keras_model.graph.nodes import Node, Variable, rounded
from tpumigrate.keras_model.translation import windows


@dataclass
class StockLayer:
    name: str  # In keras.layers.
    arguments: dict[str, Any]
    defaults: dict[str, Any]
    inputs: list[Node]
    weights: dict[str, Variable] = field(default_factory=dict)
    bias_shape: tuple[Any, ...] | None = None  # If it can add a bias and apply an activation.
    keywords: str = ""  # Of its call, as a statement's code.


def weight_in(node: Node) -> Variable | None:
    """A bfloat16 scope casts each variable, which a layer's dtype policy does too."""
    node = node.inputs[0] if node.op == "Cast" and node.dtype == "bfloat16" else node
    return node.weights[""] if node.op == "Weight" and node.weights[""].trainable else None


def _dense(node: Node) -> StockLayer | None:
    x, kernel = node.inputs[0], weight_in(node.inputs[1])
    is_flipped = any(map(node.attrs.get, ("transpose_a", "transpose_b", "adj_x", "adj_y")))
    # A product with one-hot rows is a lookup, and would only puzzle as a dense layer.
    if not kernel or len(kernel.shape) != 2 or is_flipped or x.op in ("OneHot", "Weight", "Const"):
        return None
    if node.op == "Tensordot" and node.attrs["axes"] not in (
        1,
        ((x.rank - 1,), (0,)),
        ((-1,), (0,)),
    ):
        return None
    if x.rank < 2:
        return None
    units = kernel.shape[1]
    return StockLayer("Dense", {"units": units}, {}, [x], {"kernel": kernel}, (units,))


def _einsum(node: Node) -> StockLayer | None:
    kernel = weight_in(node.inputs[-1])
    operands, _, result = node.attrs["equation"].partition("->")
    if not kernel or len(node.inputs) != 2 or "." in operands or not result:
        return None
    x, weight = operands.split(",")
    if (x[-1], result) == (weight[0], x[:-1] + weight[1:]) and len(weight) == 2:
        return _dense(node)
    if x[0] != result[0] or x[0] in weight or not {*weight} <= {*x, *result}:
        return None
    sizes = dict(zip(weight, kernel.shape, strict=True))
    shape = tuple(sizes.get(axis) for axis in result[1:])
    arguments = {"equation": node.attrs["equation"], "output_shape": shape}
    return StockLayer("EinsumDense", arguments, {}, [node.inputs[0]], {"kernel": kernel})


def _embedding(node: Node) -> StockLayer | None:
    table, (_, ids, *axis) = weight_in(node.inputs[0]), node.inputs
    by_rows = not node.attrs["batch_dims"] and all(each.value == 0 for each in axis)
    if not table or len(table.shape) != 2 or not by_rows or ids.is_constant or not ids.shape:
        return None
    arguments = {"input_dim": table.shape[0], "output_dim": table.shape[1]}
    return StockLayer("Embedding", arguments, {}, [ids], {"embeddings": table})


def _convolution(node: Node) -> StockLayer | None:
    x, kernel = node.inputs[0], weight_in(node.inputs[1])
    if node.op == "Conv2DBackpropInput":
        x = node.inputs[2]
    if not kernel or x.is_constant:
        return None
    *window, inner, outer = kernel.shape
    arguments: dict[str, Any] = {"filters": outer, "kernel_size": windows.compact((*window,))}
    name, weights, width = f"Conv{len(window)}D", {"kernel": kernel}, outer
    more = {}
    if node.op == "Conv2DBackpropInput":
        windows.check_transposed_size(node)
        name, width = "Conv2DTranspose", inner
    elif node.op == "DepthwiseConv2dNative":
        name, width, more = "DepthwiseConv2D", inner * outer, {"depth_multiplier": outer}
    elif node.op == "SeparableConvolution":
        if not (pointwise := weight_in(node.inputs[2])):
            return None
        name, width, more = "SeparableConv2D", pointwise.shape[-1], {"depth_multiplier": outer}
        weights = {"depthwise_kernel": kernel, "pointwise_kernel": pointwise}
    else:
        channels = (x.shape or ())[1 if windows.is_channels_first(node) else -1]
        more = {"groups": (channels or inner) // inner}
    arguments = {**arguments, "filters": width, **windows.settings(node), **more}
    if name == "DepthwiseConv2D":
        del arguments["filters"]
    defaults = {**windows.DEFAULTS, "groups": 1, "depth_multiplier": 1}
    return StockLayer(name, arguments, defaults, [x], weights, (width,))


def _pooling(node: Node) -> StockLayer:
    kind = "Max" if node.op.startswith("Max") else "Average"
    window = node.attrs["ksize"]
    if window[0] != 1 or window[1 if windows.is_channels_first(node) else -1] != 1:
        node.refuse("pools over the batch or the channels")
    arguments = {"pool_size": windows.compact(windows.spatial(node, window))}
    arguments |= windows.settings(node)
    defaults = {**windows.DEFAULTS, "strides": None}
    return StockLayer(f"{kind}Pooling{node.rank - 2}D", arguments, defaults, node.inputs)


def _dropout(node: Node) -> StockLayer:
    shared = node.attrs["shared_axes"]
    noise = (
        tuple(1 if axis in shared else None for axis in range(-node.rank, 0)) if shared else None
    )
    arguments = {"rate": rounded(node.attrs["rate"]), "noise_shape": noise}
    layer = StockLayer("Dropout", arguments, {"noise_shape": None}, node.inputs)
    layer.keywords = f"training={node.attrs['training']}"
    return layer


def _normalization(node: Node) -> StockLayer:
    attrs, given = node.attrs, node.attrs["axis"]
    axes = tuple(
        axis % node.rank - node.rank for axis in (given if type(given) is tuple else [given])
    )
    affine = [node.weights[role] for role in ("gamma", "beta") if role in node.weights]
    is_frozen = affine and not any(variable.trainable for variable in affine)
    if is_frozen and attrs.get("training", "False") != "False":
        node.refuse("is not trainable and yet uses a batch's statistics, which Keras's never does")
    axis = axes if len(axes) > 1 else -1 if axes == (-1,) else axes[0] + node.rank
    constants: list[str] = ["groups", "momentum", "epsilon"]
    arguments = {name: attrs[name] for name in constants if name in attrs}
    arguments |= {"axis": axis, "center": "beta" in node.weights, "scale": "gamma" in node.weights}
    # The original constants are always written, since Keras's defaults are often others.
    defaults = {**dict.fromkeys(constants), "axis": -1, "center": True, "scale": True}
    layer = StockLayer(node.op, arguments, defaults, node.inputs, node.weights)
    layer.keywords = f"training={attrs['training']}" if "training" in attrs else ""
    return layer


_CONVOLUTIONS = "Conv2D Conv3D Convolution Conv2DBackpropInput DepthwiseConv2dNative"
PATTERNS: dict[str, Callable[[Node], StockLayer | None]] = {
    **dict.fromkeys(("MatMul", "BatchMatMulV2", "Tensordot"), _dense),
    **dict.fromkeys(("GatherV2", "ResourceGather"), _embedding),
    **dict.fromkeys((*_CONVOLUTIONS.split(), "SeparableConvolution"), _convolution),
    **dict.fromkeys(("MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D"), _pooling),
    **{f"{kind}Normalization": _normalization for kind in ("Batch", "Layer", "Group")},
    "Dropout": _dropout,
    "Einsum": _einsum,
}
