"""Merge the graphs for training, evaluation and prediction into one that follows `training`."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from tpumigrate.keras_model.graph.nodes import Graph, Node, common_prefix
from tpumigrate.keras_model.graph.traces import EVALUATE, PREDICT, TRAIN

_BY_MODE = ("training", "fused")  # The attributes in which a layer may differ between modes.
# What a layer is given as `training`, by what it did when training and when inferring.
_TRAINING = {
    (True, False): "training",
    (False, True): "not training",
    (True, True): "True",
    (False, False): "False",
}


def merge(graphs: dict[str, Graph]) -> Graph:
    inference = graphs.get(EVALUATE) or graphs.get(PREDICT) or Graph([], {})
    if EVALUATE in graphs and PREDICT in graphs:
        _absorb(inference, graphs[PREDICT], _twins(inference, graphs[PREDICT], by_mode=False))
    graph = graphs.get(TRAIN) or Graph([], {})
    twins = _twins(graph, inference, by_mode=True)
    _follow_training(graph, inference, twins)
    _absorb(graph, inference, twins)
    return graph


def _operation(node: Node) -> Hashable:
    attrs = tuple(sorted(item for item in node.attrs.items() if item[0] not in _BY_MODE))
    return node.op, attrs, tuple(node.weights.items())


def _identity(node: Node) -> Hashable:
    return (repr(node.value), node.dtype) if node.is_constant else node


def _before_dropout(node: Node) -> Node:
    while node.op == "Dropout":
        node = node.inputs[0]
    return node


def _twins(graph: Graph, other: Graph, by_mode: bool) -> dict[Node, Node]:
    """For the nodes of `other`, those of `graph` that do the same job.

    With `by_mode` their inputs may differ, as they do after noise that only training adds.
    """
    twins: dict[Node, Node] = {}

    def by_inputs(node: Node) -> Hashable:
        sources = [twins.get(source, source) for source in node.inputs]
        sources = [*map(_before_dropout, sources)] if by_mode else sources
        return _operation(node), tuple(map(_identity, sources))

    def by_place(node: Node) -> Hashable:
        return _operation(node), node.path, node.line, node.shape, len(node.inputs)

    def by_weights(node: Node) -> Hashable:
        weights = tuple(v for each in (node, *node.inputs) for v in each.weights.values())
        return (_operation(node), weights, node.shape, len(node.inputs)) if weights else node

    keys: list[Callable[[Node], Hashable]] = [by_inputs, by_place, by_weights]
    keys = keys if by_mode else keys[:1]
    candidates = defaultdict(list)
    for node in graph.nodes:
        for key in keys:
            candidates[key, key(node)].append(node)
    taken: set[Node] = set()
    for node in other.nodes:
        free = (each for key in keys for each in candidates[key, key(node)] if each not in taken)
        if twin := next(free, None):
            twins[node] = twin
            taken.add(twin)
    return twins


def _follow_training(graph: Graph, inference: Graph, twins: dict[Node, Node]) -> None:
    when_inferring = {twin: node.attrs.get("training") for node, twin in twins.items()}
    for node in graph.nodes:
        if "training" in node.attrs:
            flags = node.attrs["training"], bool(when_inferring.get(node))
            node.attrs["training"] = _TRAINING[flags]
    otherwise = "False" if graph.nodes else "training"  # Without a graph for training, it follows.
    for node in inference.nodes:
        if "training" in node.attrs and node not in twins:
            node.attrs["training"] = "True" if node.attrs["training"] else otherwise


def _absorb(graph: Graph, other: Graph, twins: dict[Node, Node]) -> None:
    """Add the nodes and outputs that only `other` has, and choose by mode where inputs differ."""
    position: dict[Node, Any] = {node: (index, 0) for index, node in enumerate(graph.nodes)}
    choices: dict[Hashable, Node] = {}

    def either(ours: Node, theirs: Node, reader: Node) -> Node:
        key = _identity(ours), _identity(theirs)
        skipped = ours
        while skipped.op == "Dropout" and skipped.attrs["training"] == "training":
            skipped = skipped.inputs[0]
        if key[1] in (key[0], _identity(skipped)):
            return ours
        if key not in choices:
            choices[key] = _choice(ours, theirs, reader, twins)
            last = max((position[n] for n in (ours, theirs) if n in position), default=None)
            if last and (choices[key].path, choices[key].line) != (reader.path, reader.line):
                position[choices[key]] = (*last, 1)
        return choices[key]

    latest = (-1, 0)
    for node in other.nodes:
        sources = [twins.get(source, source) for source in node.inputs]
        if twin := twins.get(node):
            pairs = zip(twin.inputs, sources, strict=True)
            twin.inputs = [either(ours, theirs, twin) for ours, theirs in pairs]
            twin.names = {**node.names, **twin.names}
            latest = max(latest, position[twin])
        else:
            node.inputs, latest = sources, (latest[0], latest[1] + 1)
            position[node] = latest
    for name, node in other.outputs.items():
        theirs = twins.get(node, node)
        graph.outputs[name] = either(graph.outputs.get(name, theirs), theirs, theirs)
    graph.nodes = sorted(position, key=position.__getitem__)
    graph.tidy()


def _choice(ours: Node, theirs: Node, reader: Node, twins: dict[Node, Node]) -> Node:
    """It belongs with the code that only one of the modes runs."""
    shared = set(twins.values())
    own = [node for node in (ours, theirs) if node not in shared and not node.is_constant]
    choice = (own or [reader])[0].beside("ByMode", [ours, theirs])
    choice.path = common_prefix(node.path for node in own or [reader])
    choice.shape, choice.dtype, choice.rows = ours.shape, ours.dtype, ours.rows
    choice.names = {**theirs.names, **ours.names}
    return choice
