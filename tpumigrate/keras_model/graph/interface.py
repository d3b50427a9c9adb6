"""Decide what the model's `call` takes and returns, and what is left to its `compute_loss`."""

from dataclasses import dataclass
from typing import Any

from tpumigrate.keras_model.graph.nodes import (
    RANDOM_OPS,
    WEIGHT_OPS,
    CannotConvert,
    Graph,
    Node,
    ancestors,
)

Key = str | int | None  # Of a dict or a sequence. None is for a tensor that stands alone.


@dataclass
class Interface:
    model: list[Node]  # What `call` computes.
    loss: list[Node]  # What `compute_loss` computes. Both leave out the inputs.
    loss_value: Node | None
    loss_weights: list[Node]  # Those that the loss reads itself.
    features: dict[Key, Node]
    labels: dict[Key, Node]
    outputs: dict[Key, Node]
    traced: dict[str, Key]  # The key of each output that the original has too.

    @property
    def reads_labels(self) -> bool:
        return any(_name(node).startswith("labels") for node in self.features.values())

    def as_json(self) -> dict[str, Any]:
        return {"x": _nested(self.features), "y": _nested(self.labels), "outputs": self.traced}


def _name(node: Node) -> str:
    return str(node.attrs["name"])


def _key(name: str) -> Key:
    """ "features/ids" has the key "ids", "features/#0" has 0, and "features" has none."""
    _, slash, key = name.partition("/")
    return int(key[1:]) if key.startswith("#") else key if slash else None


def _nested(inputs: dict[Key, Node]) -> Any:
    names = {key: _name(node) for key, node in inputs.items()}
    if positions := [key for key in names if isinstance(key, int)]:
        return [names.get(position) for position in range(max(positions) + 1)]
    return names.get(None) or names or None


def _computed_from(graph: Graph, inputs: str) -> set[Node]:
    return graph.descendants(lambda node: node.op == "Input" and _name(node).startswith(inputs))


def drop_other_metric_inputs(graph: Graph) -> None:
    """Only the network's own results are returned: not the labels, nor the learning rate."""
    results = graph.learned() & _computed_from(graph, "features")
    results -= _computed_from(graph, "labels")
    outputs = graph.outputs.items()
    graph.outputs = {
        name: node
        for name, node in outputs
        if not name.startswith("metrics") or (node in results and not _is_one_number(node))
    }
    graph.tidy()


def _is_one_number(node: Node) -> bool:
    """On a TPU the metrics get a loss with a copy for each row."""
    while node.op in ("Fill", "BroadcastTo", "Tile", "Reshape", "ExpandDims") and node.shape != ():
        node = node.inputs[node.op == "Fill"]
    return node.shape == ()


def split(graph: Graph) -> Interface:
    from_labels = _computed_from(graph, "labels")
    learned = graph.learned()
    loss = graph.outputs.get("loss")
    returned = {name: node for name, node in graph.outputs.items() if name != "loss"}
    for_loss = ancestors([loss] if loss else [])

    def is_network(node: Node) -> bool:
        reads_weights = any(source in learned and not source.rows for source in node.inputs)
        is_layer = node.op in ("Layer", *WEIGHT_OPS, *RANDOM_OPS)
        return is_layer or bool(reads_weights and node.rows and node not in from_labels)

    in_model = ancestors([*returned.values(), *filter(is_network, for_loss)])
    in_model.update(n for n in for_loss if n.op == "Item" and n.inputs[0] in in_model)
    nodes = [node for node in graph.nodes if node.op != "Input"]
    in_loss = [node for node in nodes if node in for_loss and node not in in_model]
    read = {*(source for node in in_loss for source in node.inputs), loss}
    handed_over = [node for node in nodes if node in in_model and node in read]
    outputs, traced = _outputs(returned, [n for n in handed_over if n.op not in WEIGHT_OPS])
    inputs = [n for n in graph.nodes if n.op == "Input" and n in {*in_model, *for_loss}]
    labels = [node for node in inputs if node in from_labels and node not in in_model]
    features = _features([node for node in inputs if node not in labels])
    if not (outputs and in_model.intersection(features.values())):
        raise CannotConvert("model_fn computes nothing from its features and weights")
    return Interface(
        [node for node in nodes if node in in_model],
        in_loss,
        loss,
        [node for node in handed_over if node.op in WEIGHT_OPS],
        features,
        {_key(_name(node)): node for node in labels},
        outputs,
        traced,
    )


def _features(inputs: list[Node]) -> dict[Key, Node]:
    """Labels that a layer reads, as a decoder does, have to come with the features."""
    if all(_name(node).startswith("features") for node in inputs):
        return {_key(_name(node)): node for node in inputs}
    names = (_name(node).removeprefix("features/").replace("/", "_") for node in inputs)
    return dict(zip(names, inputs, strict=True))


def _outputs(
    returned: dict[str, Node], for_loss: list[Node]
) -> tuple[dict[Key, Node], dict[str, Key]]:
    extra = [node for node in for_loss if node not in returned.values()]
    alone = list(returned) == ["predictions"] and not extra
    outputs: dict[Key, Node] = {}
    traced: dict[str, Key] = {}
    for name, node in [*returned.items(), *(("", node) for node in extra)]:
        key = name.split("/", 1)[-1]
        if key[:1] in ("", "#"):  # It takes the name of the user's variable.
            named = (node.names[block][0] for block in node.path if block in node.names)
            key = next(named, "output")
        keys = (key, *(f"{key}_{number}" for number in range(2, len(outputs) + 3)))
        traced[name] = None if alone else next(each for each in keys if each not in outputs)
        outputs[traced[name]] = node
    traced.pop("", None)
    return outputs, traced
