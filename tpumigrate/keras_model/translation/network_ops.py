"""Translations of losses, and of network ops whose weights no stock layer can hold."""

from tpumigrate.keras_model.graph.nodes import number_in, rounded
from tpumigrate.keras_model.translation import windows
from tpumigrate.keras_model.translation.arithmetic import Translation
from tpumigrate.keras_model.translation.operands import Operands


def _convolution(name: str, *order: int) -> Translation:
    def translate(o: Operands) -> str:
        if name == "conv_transpose":
            windows.check_transposed_size(o.node)
        settings = windows.settings(o.node).items()
        given = [f"{k}={o.whole(v, k)}" for k, v in settings if v != windows.DEFAULTS[k]]
        return f"ops.{name}({', '.join([*(o[index] for index in order), *given])})"

    return translate


def _normalize(o: Operands) -> str:
    """The fused op, as a hand-written batch norm calls it."""
    axis = 1 if windows.is_channels_first(o.node) else o.node.rank - 1
    others = tuple(other for other in range(o.node.rank) if other != axis)
    statistics = f"*ops.moments({o[0]}, {others})" if o.attrs["is_training"] else f"{o[3]}, {o[4]}"
    epsilon = o.literal(rounded(o.attrs["epsilon"]), "epsilon")
    return f"ops.batch_normalization({o[0]}, {statistics}, {axis}, {o[2]}, {o[1]}, {epsilon})"


def _resize(o: Operands) -> str:
    before, after = (o.node.inputs[0].shape or ())[1:3], o.value(1)
    is_nearest = o.node.op == "ResizeNearestNeighbor"
    if o.attrs["half_pixel_centers"] and not is_nearest:
        return f"ops.image.resize({o[0]}, {o.literal(after, 'size')})"
    factors = [new / old if old else 0.5 for old, new in zip(before, after, strict=True)]
    if not is_nearest or o.attrs["align_corners"] or any(factor % 1 for factor in factors):
        o.node.refuse("places its pixels as TensorFlow 1 did, which no Keras op does")
    rows, columns = (o.literal(int(factor), "factor") for factor in factors)
    return f"ops.repeat(ops.repeat({o[0]}, {rows}, axis=1), {columns}, axis=2)"


def _cross_entropy(name: str) -> Translation:
    def translate(o: Operands) -> str:
        axis = o.attrs.get("axis", -1)
        other = f", axis={axis}" if axis not in (-1, o.node.inputs[1].rank - 1) else ""
        return f"ops.{name}_crossentropy({o[0]}, {o[1]}, from_logits=True{other})"

    return translate


def _weighted_loss(o: Operands) -> str:
    """tf.losses's reductions. Its means are zero where every weight is."""
    reduction, weight = o.attrs["reduction"], number_in(o.node.inputs[1])
    losses = o[0] if o.node.inputs[0].dtype == "float32" else f'ops.cast({o[0]}, "float32")'
    weights = o[1]
    if weight is None and o.node.inputs[1].dtype != "float32":
        weights = f'ops.cast({weights}, "float32")'
    weighted = losses if weight == 1 else f"{losses} * {weights}"
    if reduction in ("none", "weighted_sum"):
        return weighted if reduction == "none" else f"ops.sum({weighted})"
    if reduction == "weighted_sum_over_batch_size" or weight is not None:
        return f"ops.mean({losses if reduction == 'weighted_mean' and weight else weighted})"
    if reduction != "weighted_mean":
        weights = f'ops.cast(ops.not_equal({weights}, 0), "float32")'
    if o.node.inputs[1].shape != o.node.inputs[0].shape:
        weights = f"ops.ones_like({losses}) * {weights}"
    return f"ops.divide_no_nan(ops.sum({weighted}), ops.sum({weights}))"


def _random(name: str) -> Translation:
    def translate(o: Operands) -> str:
        dtype = f", dtype={o.dtype(o.node.dtype)}" if o.node.dtype != "float32" else ""
        return f"keras.random.{name}({o.shape(0)}{dtype}, seed=@)"

    return translate


TRANSLATIONS: dict[str, Translation] = {
    "BinaryCrossEntropy": _cross_entropy("binary"),
    "ByMode": lambda o: f"{o[0]} if training else {o[1]}",
    "Conv2D": _convolution("conv", 0, 1),
    "Conv2DBackpropInput": _convolution("conv_transpose", 2, 1),
    "Conv3D": _convolution("conv", 0, 1),
    "Convolution": _convolution("conv", 0, 1),
    "CrossEntropy": _cross_entropy("categorical"),
    "DepthwiseConv2dNative": _convolution("depthwise_conv", 0, 1),
    "LayerLosses": lambda _: "sum(self.losses)",
    "LengthMask": lambda o: f"ops.less(ops.arange(ops.shape({o[1]})[1]), {o[0]}[:, None])",
    "Multinomial": lambda o: (
        f"keras.random.categorical({o[0]}, {o.literal(o.value(1), 'num_samples')},"
        f" {o.dtype(o.node.dtype)}, seed=@)"
    ),
    "Normalize": _normalize,
    "RandomStandardNormal": _random("normal"),
    "RandomUniform": _random("uniform"),
    "ResizeBilinear": _resize,
    "ResizeNearestNeighbor": _resize,
    "SeparableConvolution": _convolution("separable_conv", 0, 1, 2),
    "SparseCrossEntropy": _cross_entropy("sparse_categorical"),
    "TruncatedNormal": _random("truncated_normal"),
    "WeightedLoss": _weighted_loss,
}
