"""Keep the module clear of a fault in TensorFlow's oneDNN kernels for CPUs.

With AVX-512, the gradient of a strided 1x1 convolution over a few channels corrupts the heap
(seen on 2.22). Taking every nth pixel first, and convolving with a stride of 1, is the same.
"""

from tpumigrate.keras_model.graph.nodes import Graph, constant
from tpumigrate.keras_model.translation import windows

_VECTOR_WIDTH = 16  # oneDNN works on blocks of this many channels.


def subsample_first(graph: Graph) -> None:
    for node in graph.nodes:
        if node.op not in ("Conv2D", "Convolution") or windows.is_channels_first(node):
            continue
        x, kernel = node.inputs
        *window, channels, _ = kernel.shape or (None, None, None)
        if {*window} != {1} or (channels or _VECTOR_WIDTH) >= _VECTOR_WIDTH:
            continue
        strides = (1, *windows.spatial(node, node.attrs["strides"]))
        if max(strides) > 1:
            whole, zeros = 2 ** len(strides) - 1, constant((0,) * len(strides))
            pixels = node.beside("StridedSlice", [x, zeros, zeros, constant(strides)])
            pixels.attrs = dict.fromkeys(("ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
            pixels.attrs |= {"begin_mask": whole, "end_mask": whole}
            pixels.shape, pixels.rows = (*(node.shape or ())[:-1], (x.shape or ())[-1]), node.rows
            node.inputs[0], node.attrs["strides"] = pixels, 1
    graph.tidy()
