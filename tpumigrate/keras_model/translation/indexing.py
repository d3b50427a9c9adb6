"""Translations of the ops that make, move and pick elements."""

from tpumigrate.keras_model.graph.nodes import leaves, number_in
from tpumigrate.keras_model.translation.arithmetic import Translation
from tpumigrate.keras_model.translation.operands import Operands


def _subscript(x: str, parts: list[str]) -> str:
    while parts and parts[-1] == ":":
        parts.pop()
    return f"{x}[{', '.join(parts)}]" if parts else x


def _strided_slice(o: Operands) -> str:
    def has(mask: str, position: int) -> bool:
        return bool(o.attrs[f"{mask}_mask"] >> position & 1)

    x, parts = o[0], []
    begins, ends = o.sizes(o.node.inputs[1], "index"), o.sizes(o.node.inputs[2])
    for position, (begin, end, stride) in enumerate(zip(begins, ends, o.value(3), strict=True)):
        if has("ellipsis", position):
            parts.append("...")
        elif has("new_axis", position):
            parts.append("None")
        elif has("shrink_axis", position):
            parts.append(begin)
        else:
            begin, end = (
                "" if has("begin", position) else begin,
                "" if has("end", position) else end,
            )
            parts.append(f"{begin}:{end}" + f":{stride}" * (stride != 1))
    return f"{x}[{', '.join(parts)}]" if "..." in parts else _subscript(x, parts)


def _slice(o: Operands) -> str:
    x, start, size = o.node.inputs
    if not start.is_constant:
        return f"ops.slice({o[0]}, {o.shape(1)}, {o.shape(2)})"
    whole = [number == -1 for number in size.value] if size.is_constant else [False] * x.rank
    parts = []
    for first, length, is_whole in zip(start.value, o.sizes(size), whole, strict=True):
        begin = o.literal(first, "start") if first else ""
        parts.append(f"{begin}:" + ("" if is_whole else f"{begin} + {length}" if first else length))
    return _subscript(o[0], parts)


def _gather(o: Operands) -> str:
    table, indices = o.node.inputs[:2]
    batch_dims = o.attrs["batch_dims"]
    batch_dims += indices.rank if batch_dims < 0 else 0
    axis = o.value(2) % table.rank if o.node.op == "GatherV2" else batch_dims
    if not batch_dims:
        return f"ops.take({o[0]}, {o[1]}, axis={o.literal(axis, 'axis')})"
    if axis != batch_dims or indices.rank not in (axis, axis + 1):
        o.node.refuse("has batch dimensions that no Keras op takes")
    picks = (
        f"{o[1]}[...{', None' * (table.rank - indices.rank)}]"
        if table.rank > indices.rank
        else o[1]
    )
    taken = f"ops.take_along_axis({o[0]}, {picks}, axis={axis})"
    return f"ops.squeeze({taken}, {axis})" if indices.rank == axis else taken


def _gather_nd(o: Operands) -> str:
    """Keras has no such op, so the indexed axes are made one."""
    table, indices = o.node.inputs
    count = (indices.shape or (None,))[-1]
    if count is None or None in (table.shape or (None,))[1:]:
        o.node.refuse("has an input of unknown shape")
    flat = f"{o[1]}[..., 0]"
    for axis, size in enumerate((table.shape or ())[1:count], 1):
        flat = f"({flat} * {o.literal(size, 'size')} + {o[1]}[..., {axis}])"
    rows = o.literal((-1, *(table.shape or ())[count:]), "size")
    return f"ops.take(ops.reshape({o[0]}, {rows}), {flat}, axis=0)"


def _one_hot(o: Operands) -> str:
    on, off = o.value(2), o.value(3)
    axis = f", axis={o.attrs['axis']}" * (o.attrs["axis"] != -1)
    dtype = f", dtype={o.dtype(o.node.dtype)}" if o.node.dtype != "float32" else ""
    code = f"ops.one_hot({o[0]}, {o.literal(o.value(1), 'depth')}{axis}{dtype})"
    if (on, off) == (1, 0):
        return code
    return f"{code} * ({o.literal(on, 'on_value')} - {o.literal(off, 'off_value')}) + {o[3]}"


def _pad(o: Operands) -> str:
    more = f', mode="{o.attrs["mode"].lower()}"' if o.node.op == "MirrorPad" else ""
    more = f", constant_values={o[2]}" if o.node.op == "PadV2" else more
    return f"ops.pad({o[0]}, {o.literal(o.value(1), 'padding')}{more})"


def _split(o: Operands) -> str:
    if o.node.op == "Split":
        return f"ops.split({o[1]}, {o.attrs['num_split']}, axis={o.axis(0)})"
    sizes, total = o.value(1), (o.node.inputs[0].shape or ())[o.value(2)]
    if -1 in sizes[:-1]:
        sizes = [(total or 0) - sum(sizes) - 1 if size == -1 else size for size in sizes]
    cuts = tuple(sum(sizes[:count]) for count in range(1, len(sizes)))
    return f"ops.split({o[0]}, {o.literal(cuts, 'size')}, axis={o.axis(2)})"


def _range(o: Operands) -> str:
    start, _, step = map(number_in, o.node.inputs)
    bounds = o[1] if (start, step) == (0, 1) else f"{o[0]}, {o[1]}, {o[2]}"
    dtype = f", dtype={o.dtype(o.node.dtype)}" if o.node.dtype != "int32" else ""
    return f"ops.arange({bounds}{dtype})"


def _fill(o: Operands) -> str:
    number = o.node.inputs[1]
    if number.is_constant:
        return o.filled(o.shape(0), number.value, o.node.dtype)
    return f"ops.broadcast_to({o[1]}, {o.shape(0)})"


def _band(o: Operands) -> str:
    below, above, code = o.value(1), o.value(2), o[0]
    code = code if below < 0 else f"ops.triu({code}, {o.literal(-below, 'diagonal')})"
    return code if above < 0 else f"ops.tril({code}, {o.literal(above, 'diagonal')})"


def _diagonal_matrix(o: Operands) -> str:
    diagonal, *settings = o.node.inputs
    if [each.value for each in settings] != [0, -1, -1, 0] or not diagonal.shape:
        o.node.refuse("has no translation unless the matrix is square, and zero off its diagonal")
    size = diagonal.shape[-1]
    if size is None or (diagonal.rank == 1 and diagonal.rows):
        length = f"ops.shape({o[0]})[-1]"
    else:
        length = o.literal(size, "size")
    eye = f"ops.eye({length}, dtype={o.dtype(o.node.dtype)})"
    is_ones = diagonal.op == "Fill" and number_in(diagonal.inputs[1]) == 1 and diagonal.rank == 1
    return eye if is_ones else f"{o[0]}[..., None] * {eye}"


def _reverse_sequence(o: Operands) -> str:
    if (o.attrs["batch_dim"], o.attrs["seq_dim"]) != (0, 1):
        o.node.refuse("has no translation unless the batch comes first, and time second")
    return f"reverse_sequence({o[0]}, {o[1]})"  # The module defines it.


def _unstack(o: Operands) -> str:
    function = "squeeze" if o.attrs["num"] == 1 else "unstack"
    return f"ops.{function}({o[0]}, axis={o.literal(o.attrs['axis'], 'axis')})"


def _squeeze(o: Operands) -> str:
    shape = o.node.inputs[0].shape or ()
    # Without axes it would also drop a batch of one.
    axes = o.attrs["squeeze_dims"] or tuple(axis for axis, size in enumerate(shape) if size == 1)
    return f"ops.squeeze({o[0]}, {o.literal(axes[0] if len(axes) == 1 else axes, 'axis')})"


def _join(name: str, count: int | None) -> Translation:
    def translate(o: Operands) -> str:
        parts = ", ".join(map(o.tensor, o.node.inputs[:count]))
        axis = o.axis(-1) if count else o.literal(o.attrs["axis"], "axis")
        return f"ops.{name}([{parts}], axis={axis})"

    return translate


def _batch_size(o: Operands) -> str:
    rows = o.node.inputs[0].rows
    assert rows
    size = f"ops.shape({o[0]})[0]" + f" * {rows.denominator}" * (rows.denominator != 1)
    return size + (f" // {o.literal(rows.numerator, 'rows')}" if rows.numerator != 1 else "")


TRANSLATIONS: dict[str, Translation] = {
    "BatchSize": _batch_size,
    "BroadcastTo": lambda o: f"ops.broadcast_to({o[0]}, {o.shape(1)})",
    "ConcatV2": _join("concatenate", -1),
    "ExpandDims": lambda o: f"ops.expand_dims({o[0]}, {o.axis(1)})",
    "Fill": _fill,
    "GatherNd": _gather_nd,
    "GatherV2": _gather,
    "MatrixBandPart": _band,
    "MatrixDiagV3": _diagonal_matrix,
    "MirrorPad": _pad,
    "OneHot": _one_hot,
    "Pack": _join("stack", None),
    "Pad": _pad,
    "PadV2": _pad,
    "Range": _range,
    "Reshape": lambda o: f"ops.reshape({o[0]}, {o.shape(1)})",
    "ResourceGather": _gather,
    "ReverseSequence": _reverse_sequence,
    "ReverseV2": lambda o: f"ops.flip({o[0]}, {o.axis(1)})",
    "ScatterNd": lambda o: f"ops.scatter({o[0]}, {o[1]}, {o.shape(2)})",
    "Shape": lambda o: f"ops.shape({o[0]})",
    "Size": lambda o: f"ops.size({o[0]})",
    "Slice": _slice,
    "Split": _split,
    "SplitV": _split,
    "Squeeze": _squeeze,
    "StridedSlice": _strided_slice,
    "Tile": lambda o: f"ops.tile({o[0]}, {o.shape(1)})",
    "TopKV2": lambda o: f"ops.top_k({o[0]}, {o.literal(o.value(1), 'k')})",
    "Transpose": lambda o: f"ops.transpose({o[0]}, {o.literal((*leaves(o.value(1)),), 'axis')})",
    "Unpack": _unstack,
}
