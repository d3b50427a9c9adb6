"""Read the strides and padding of a convolution or pooling, in any of TensorFlow's spellings."""

from typing import Any

from tpumigrate.keras_model.graph.nodes import Node

DEFAULTS = {"strides": 1, "padding": "valid", "data_format": "channels_last", "dilation_rate": 1}


def is_channels_first(node: Node) -> bool:
    return str(node.attrs.get("data_format")).startswith("NC")


def compact(sizes: tuple[Any, ...]) -> Any:
    """Keras takes one number for all axes."""
    return sizes[0] if len(set(sizes)) == 1 else sizes


def spatial(node: Node, sizes: Any) -> tuple[Any, ...]:
    """One value for each axis of the image, of values that may also cover batch and channels."""
    count = node.rank - 2
    sizes = sizes if isinstance(sizes, tuple) else (sizes or 1,)
    if len(sizes) == count + 2:
        return sizes[2:] if is_channels_first(node) else sizes[1:-1]
    return sizes * count if len(sizes) == 1 else sizes


def settings(node: Node) -> dict[str, Any]:
    """Under Keras's names."""
    if node.attrs["padding"] not in ("SAME", "VALID", "same", "valid"):
        node.refuse("has explicit padding")
    found = {
        "strides": compact(spatial(node, node.attrs["strides"])),
        "padding": node.attrs["padding"].lower(),
        "data_format": "channels_first" if is_channels_first(node) else "channels_last",
    }
    if "dilations" in node.attrs:
        found["dilation_rate"] = compact(spatial(node, node.attrs["dilations"]))
    return found


def check_transposed_size(node: Node) -> None:
    """TensorFlow is told the size of a transposed convolution's result. Keras has one rule."""
    _, kernel, x = node.inputs
    strides, is_same = spatial(node, node.attrs["strides"]), node.attrs["padding"] == "SAME"
    shapes = (spatial(node, each.shape) for each in (x, node))
    for before, after, stride, size in zip(*shapes, strides, kernel.shape or (), strict=False):
        if (
            before
            and after
            and after != before * stride + (0 if is_same else max(size - stride, 0))
        ):
            node.refuse("has an output_shape that Keras does not give")
