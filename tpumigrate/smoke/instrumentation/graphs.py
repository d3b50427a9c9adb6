"""Analysis of TensorFlow graphs: dependencies, gradients and shapes."""

from __future__ import annotations

import re
from typing import Any, Iterable

from .tracebacks import CheckFailed, created_at, with_frames

_GRADIENT = re.compile(r"(^|/)(gradients(_\d+)?|gradient_tape)/")
_UPDATE = re.compile(r"(Resource)?(Sparse)?(Apply|Scatter(?!Nd$))|Assign")
_SUMS = {"CrossReplicaSum", "AllToAll", "XlaAllReduce", "CollectivePermute"}
_UNSUMMED = (
    "gradients are applied without a sum across cores, so the cores' weights would drift apart."
    " CrossShardOptimizer must be used for model training on TPUs."
)


def ancestors(ops: Iterable[Any], control: bool = True, stop_at: Any = ()) -> set[Any]:
    seen = set()
    todo = list(ops)
    while todo:
        op = todo.pop()
        if op not in seen and op.type not in stop_at:
            seen.add(op)
            todo += [tensor.op for tensor in op.inputs]
            todo += op.control_inputs if control else []
    return seen


def all_nodes(graph: Any) -> list[Any]:
    """The graph's nodes, and those of the functions that it calls."""
    definition = graph.as_graph_def()
    inner = [node for function in definition.library.function for node in function.node_def]
    return [*definition.node, *inner]


def trains(nodes: Iterable[tuple[str, str]]) -> bool:
    """Whether nodes, given by name and type, compute gradients and update variables."""
    names, types = zip(("", ""), *nodes)
    has_gradients = any(map(_GRADIENT.search, names)) or any("Apply" in kind for kind in types)
    return has_gradients and any(map(_UPDATE.match, types))


def check_gradients_are_summed(graph: Any, train_op: Any = None) -> None:
    """Fail if a gradient is applied without a sum across cores.

    TensorFlow skips its own check under v2 control flow, and is satisfied by any one sum.
    """
    if train_op is not None:
        weights = {variable.op for variable in graph.get_collection("trainable_variables")}
        needed = ancestors([getattr(train_op, "op", train_op)])
        updates = [op for op in needed if _UPDATE.match(op.type) and _variable(op) in weights]
        sources = [tensor.op for op in updates for tensor in list(op.inputs)[1:]]
        # Stop at reads: in a loop, they lead back to the previous step's updates.
        unsummed = ancestors(sources, control=False, stop_at={*_SUMS, "ReadVariableOp"})
        gradients = [op for op in unsummed if _GRADIENT.search(op.name)]
        if gradients:
            raise with_frames(
                CheckFailed(_UNSUMMED), created_at(min(gradients, key=lambda op: op._id))
            )
    nodes = all_nodes(graph)
    if trains((node.name, node.op) for node in nodes) and not any(n.op in _SUMS for n in nodes):
        raise with_frames(CheckFailed(_UNSUMMED), [] if train_op is None else created_at(train_op))


def _variable(update: Any) -> Any:
    op = update.inputs[0].op
    while op.inputs:  # Through the Enter, Switch and Identity ops of control flow.
        op = op.inputs[0].op
    return op


def where_shape_was_lost(tensor: Any) -> Any:
    """The first op on the way to `tensor` whose result has no static shape."""
    while True:
        dynamic = [t for t in tensor.op.inputs if not t.shape.is_fully_defined()]
        if not dynamic:
            return tensor.op
        tensor = dynamic[0]
