"""Leave out what computes nothing, and see the layers that authors write out by hand."""

from dataclasses import replace

from tpumigrate.keras_model.graph.nodes import Graph, Node, constant, number_in

_NEUTRAL = {"AddV2": 0, "Sub": 0, "Mul": 1, "RealDiv": 1}


def simplify(graph: Graph) -> None:
    for node in graph.nodes:
        node.op = {"Add": "AddV2", "BatchMatMul": "BatchMatMulV2"}.get(node.op, node.op)
        if node.op == "ConcatV2" and 0 not in (node.shape or [0]):  # As with a memory of length 0.
            *parts, axis = node.inputs
            node.inputs = [*(part for part in parts if 0 not in (part.shape or ())), axis]
    learned = graph.learned()
    graph.replace({node: same for node in graph.nodes if (same := _same_value(node, learned))})
    users = graph.users()
    for node in graph.nodes:
        _drop_leading_axes(node)
        if node.op in ("ArgMax", "ArgMin") and node.dtype == "int64" and any(users[node]):
            node.become("Cast", [replace(node, dtype="int32", names={})])  # Keras's is int32.
        while node.op == "Reshape" and node.inputs[0].op in ("ExpandDims", "Squeeze"):
            node.inputs[0] = node.inputs[0].inputs[0]
        _see_drop_connect(node)
        if node.op == "Item" and node.inputs[0].op.startswith("FusedBatchNorm"):
            if node.attrs["index"] == 0:  # The others only serve to update the statistics.
                node.become("Normalize", node.inputs[0].inputs, **node.inputs[0].attrs)
    graph.tidy()


def _same_value(node: Node, learned: set[Node]) -> Node | None:
    """The input that the node merely passes on."""
    if not node.inputs:
        return None
    first, last = node.inputs[0], node.inputs[-1]
    if node.op in ("Split", "SplitV") and node.attrs["num_split"] == 1:
        return last if node.op == "Split" else first
    if node.op in _NEUTRAL and number_in(last) == _NEUTRAL[node.op]:
        return first
    if node.op in ("AddV2", "Mul") and number_in(first) == _NEUTRAL[node.op]:
        return last
    if node.op == first.op == "Transpose" and last.is_constant and first.inputs[1].is_constant:
        order = [first.inputs[1].value[axis] for axis in last.value]
        return first.inputs[0] if order == sorted(order) else None
    if (node.op, first.op) == ("Squeeze", "ExpandDims") and None not in (node.shape or [None]):
        return first.inputs[0] if node.shape == first.inputs[0].shape else None
    passes = {
        "AddN": len(node.inputs) == 1,
        "Cast": node.dtype == first.dtype,
        "ConcatV2": len(node.inputs) == 2,
        "CrossReplicaSum": True,
        "Dropout": node.attrs.get("rate") == 0,
        **dict.fromkeys(("Mean", "Sum"), first.shape == ()),
        "StopGradient": node not in learned,
        "Reshape": node.shape == first.shape and None not in (node.shape or [None]),
    }
    return first if passes.get(node.op) else None


def _drop_leading_axes(node: Node) -> None:
    """Broadcasting brings them back: [[[r, g, b]]] reads better as [r, g, b]."""
    if node.op in _NEUTRAL and node.shape and node.shape == node.inputs[0].shape:
        other = node.inputs[1]
        while other.is_constant and other.rank > 1 and len(other.value) == 1:
            other = node.inputs[1] = constant(other.value[0], other.dtype or "")


def _see_drop_connect(node: Node) -> None:
    """`x / keep * floor(keep + uniform)` is dropout, with one draw for many elements."""
    if node.op == "Mul":
        for scaled, mask in (node.inputs, node.inputs[::-1]):
            if scaled.op == "RealDiv":
                _as_dropout(node, scaled.inputs[0], mask, number_in(scaled.inputs[1]))
    elif node.op == "RealDiv" and node.inputs[0].op == "Mul":
        factors, keep = node.inputs[0].inputs, number_in(node.inputs[1])
        for x, mask in (factors, factors[::-1]):
            _as_dropout(node, x, mask, keep)


def _as_dropout(node: Node, x: Node, mask: Node, keep: float | None) -> None:
    if keep is None or mask.op != "Floor" or mask.inputs[0].op != "AddV2":
        return
    terms = mask.inputs[0].inputs
    is_draw = keep in map(number_in, terms) and any(term.op == "RandomUniform" for term in terms)
    if is_draw and mask.shape and x.shape and len(mask.shape) == len(x.shape):
        shared = tuple(axis - mask.rank for axis, size in enumerate(mask.shape) if size == 1)
        node.become("Dropout", [x], rate=1 - keep, shared_axes=shared, training=True)
