"""Tell from traces at two batch sizes which numbers follow it, and read it from a tensor."""

import math
from fractions import Fraction
from typing import Any

from tpumigrate.keras_model.graph.nodes import Graph, Node, Rows, constant, leaves, rounded

_BY_BATCH_SIZE = "depends on the batch size in a way that cannot be written for any size"


def for_any_batch(small: tuple[int, Graph], large: tuple[int, Graph]) -> Graph:
    """The first graph, with its constants folded, and with `Rows` where they differ."""
    (first, graph), (second, other) = small, large
    pairs = [(node, other.outputs[name]) for name, node in graph.outputs.items()]
    seen: set[Node] = set()
    while pairs:
        node, twin = pairs.pop()
        if node not in seen:
            seen.add(node)
            _Pair(node, twin, first, second).generalize()
            if node.op == twin.op and not node.is_constant:
                pairs += zip(node.inputs, twin.inputs, strict=True)
    graph.tidy()
    return graph


class _Pair:
    """The same node in both traces."""

    def __init__(self, node: Node, twin: Node, first: int, second: int) -> None:
        self._node, self._twin, self._sizes = node, twin, (first, second)

    def generalize(self) -> None:
        node, twin = self._node, self._twin
        shape = self._shape()
        if shape and isinstance(shape[0], Rows) and not shape[0].offset:
            node.rows = Fraction(shape[0].factor)
        is_plain = node.value is not None and not isinstance(node.value, dict)
        if is_plain and node.shape == twin.shape:
            node.value = self._merged(node.value, twin.value)
            node.become("Const", [])
        elif node.is_constant:
            self._compute(shape)
        elif (node.op, node.attrs, len(node.inputs)) != (twin.op, twin.attrs, len(twin.inputs)):
            node.refuse(_BY_BATCH_SIZE)
        elif node.op == "Reshape" and shape is not None and None not in shape:
            if sum(isinstance(size, Rows) for size in shape) <= 1:
                sizes = tuple(-1 if isinstance(size, Rows) else size for size in shape)
                node.inputs[1], twin.inputs[1] = constant(sizes), constant(sizes)

    def _shape(self) -> tuple[Any, ...] | None:
        ours, theirs = self._node.shape, self._twin.shape
        if ours is None or theirs is None or len(ours) != len(theirs):
            return None
        return tuple(a if a == b else self._fitted(a, b) for a, b in zip(ours, theirs, strict=True))

    def _compute(self, shape: tuple[Any, ...] | None) -> None:
        """Write a constant that is large, or as long as the batch, as an op."""
        node = self._node
        if node.value is None:
            node.refuse(f"of the type {node.dtype} has no translation")
        values = [_distinct(each.value) for each in (node, self._twin)]
        if shape is None or None in shape:
            node.refuse(_BY_BATCH_SIZE)
        if len(values[0]) == len(values[1]) == 1:
            fill = constant(self._merged(values[0][0], values[1][0]), node.dtype or "")
            node.become("Fill", [constant(shape), fill])
        elif len(shape) == 1 and all(each == list(range(len(each))) for each in values):
            node.become("Range", [constant(0), constant(shape[0]), constant(1)])
        else:
            node.refuse(_BY_BATCH_SIZE)
        self._twin.op = "Const"  # It has nothing more to show.

    def _merged(self, ours: Any, theirs: Any) -> Any:
        if isinstance(ours, tuple):
            return tuple(self._merged(*pair) for pair in zip(ours, theirs, strict=True))
        if ours == theirs or repr(ours) == repr(theirs):  # NaN is not equal to itself.
            return ours
        return self._fitted(ours, theirs) or self._node.refuse(_BY_BATCH_SIZE)

    def _fitted(self, ours: Any, theirs: Any) -> Rows | None:
        first, second = self._sizes
        if isinstance(ours, int) and isinstance(theirs, int):
            factor = Fraction(theirs - ours, second - first)
            offset = ours - factor * first
            return Rows(factor, int(offset)) if offset.denominator == 1 else None
        if isinstance(ours, float) and isinstance(theirs, float):
            for power in (1, -1):
                factor_for = ours / first**power
                if math.isclose(factor_for * second**power, theirs, rel_tol=1e-6):
                    return Rows(rounded(factor_for), power=power)
        return None


def _distinct(value: Any) -> list[Any]:
    return [value["fill"]] if isinstance(value, dict) else list(dict.fromkeys(leaves(value)))


def with_batch_sizes(nodes: list[Node]) -> list[Node]:
    """The nodes, and a `BatchSize` in each block of the user's code that needs one."""
    result: list[Node] = []
    made: dict[Any, Node] = {}
    for index, node in enumerate(nodes):
        constants = (source.value for source in node.inputs if source.is_constant)
        if any(isinstance(leaf, Rows) for value in constants for leaf in leaves(value)):
            if node.path not in made:
                made[node.path] = node.beside("BatchSize", [_nearest_batch(nodes, index)])
                result.append(made[node.path])
            node.batch_size = made[node.path]
        result.append(node)
    return result


def _nearest_batch(nodes: list[Node], index: int) -> Node:
    """A tensor with a row for each example, from as small a block around the node as has one."""
    node, later = nodes[index], set(nodes[index:])
    for depth in range(len(node.path), -1, -1):
        inside = [other for other in nodes if other.path[:depth] == node.path[:depth]]
        known = [s for other in inside for s in (*other.inputs, other) if s not in later]
        if batches := [source for source in known if source.rows and not source.is_constant]:
            return min(batches[::-1], key=lambda source: source.rows != 1)
    return node.refuse("needs the batch size, and no input has it as its first axis")
