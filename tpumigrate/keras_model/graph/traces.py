"""Read the traces that `smoke/instrumentation/model_trace` recorded.

For each mode there are two, at different batch sizes. A trace has `steps`, which refer to each
other and to `blocks` by their position, the `outputs` among them, and the `variables`.
"""

from typing import Any

from tpumigrate.keras_model.graph.nodes import Block, CannotConvert, Graph, Node, Path, Variable

TRAIN, EVALUATE, PREDICT = "train", "eval", "infer"
_SEEDS = ("seed", "seed2")  # They differ between traces, and Keras draws its own.


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if isinstance(value, list) else value


class Traces:
    def __init__(self, recorded: dict[str, Any]) -> None:
        self.recorded: dict[str, list[dict[str, Any]]] = recorded["traces"]
        self.refused_modes: dict[str, str] = recorded["refused_modes"]
        self.failed_at: dict[str, tuple[str, int] | None] = recorded["failed_at"]
        self.modes = [mode for mode in (TRAIN, EVALUATE, PREDICT) if mode in self.recorded]
        # The traces share these, so that the same place or variable is the same object in all.
        self._blocks: dict[tuple[Path, str, str, int], Path] = {}
        self._variables: dict[str, Variable] = {}

    def graphs(self, mode: str) -> list[tuple[int, Graph]]:
        """The graph at each batch size. It lists its constants, and the ops that compute them."""
        return [(trace["batch_size"], self._graph(trace)) for trace in self.recorded[mode]]

    def _paths(self, trace: dict[str, Any]) -> list[Path]:
        paths: list[Path] = []
        for block in trace["blocks"]:
            parent = () if block["parent"] is None else paths[block["parent"]]
            fields = ("kind", "name", "file", "first_line", "called_at", "scope", "sizes")
            new = (*parent, Block(*(block[name] for name in fields)))
            new[-1].variables = [names[0] for names in block["names"].values()]
            key = parent, block["kind"], block["name"], block["ordinal"]
            paths.append(self._blocks.setdefault(key, new))
        return paths

    def _graph(self, trace: dict[str, Any]) -> Graph:
        for name, fields in trace["variables"].items():
            variable = Variable(name, **{**fields, "shape": tuple(fields["shape"])})
            self._variables.setdefault(name, variable)
        paths, nodes = self._paths(trace), list[Node]()
        by_tensor: dict[str, list[Node]] = {}
        for step in trace["steps"]:
            nodes.append(self._node(step, nodes, paths))
            for tensor in step["tensors"]:
                by_tensor.setdefault(tensor, []).append(nodes[-1])
        for block, path in zip(trace["blocks"], paths, strict=True):
            for tensor, names in block["names"].items():
                for node in by_tensor.get(tensor, ()):
                    node.names.setdefault(path[-1], []).extend(names)
        # What the metrics are computed from is returned only in place of predictions.
        wanted = ("loss", "predictions") if PREDICT in self.modes else ("loss", "metrics")
        outputs = {k: nodes[at] for k, at in trace["outputs"].items() if k.startswith(wanted)}
        return Graph(nodes, {k: node for k, node in outputs.items() if node.dtype != "string"})

    def _node(self, step: dict[str, Any], earlier: list[Node], paths: list[Path]) -> Node:
        node = Node(
            step["op"],
            [earlier[index] for index in step["inputs"]],
            {name: frozen(value) for name, value in step["attrs"].items() if name not in _SEEDS},
            () if step["block"] is None else paths[step["block"]],
            step["line"],
            frozen(step["shape"]),
            step["dtype"],
            frozen(step["value"]),
            {role: self._variables[name] for role, name in step["weights"].items()},
        )
        if node.op == "Weight":
            variable = node.weights[""] = self._variables[node.attrs["name"]]
            node.shape, node.dtype = variable.shape, variable.dtype
        for variable in node.weights.values():
            if variable.partitioned:  # A checkpoint has neither the names nor the shapes of parts.
                why = "is part of a partitioned variable: run without the partitioner"
                raise CannotConvert(f"{variable.name} {why}", node.frames)
        return node
