"""Which ops of a graph a fetch needs, and the order in which to run them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import tensorflow.compat.v1 as tf

from .internals import read_only_inputs

_READS = {
    "Identity",
    "ReadVariableOp",
    "ResourceGather",
    "ResourceGatherNd",
    "VarIsInitializedOp",
    "VariableShape",
}


def op_of(element: Any) -> tf.Operation:
    return element if isinstance(element, tf.Operation) else element.op


def written_resources(op: tf.Operation) -> list[tf.Tensor]:
    """The handles of the variables and other resources that `op` may change."""
    handles = {index: t for index, t in enumerate(op.inputs) if t.dtype == tf.resource}
    if not handles or op.type in _READS:
        return []
    read_only = read_only_inputs(op)
    return [handle for index, handle in handles.items() if index not in read_only]


def needed_ops(fetches: Iterable[Any], fed: Collection[str] = ()) -> list[tf.Operation]:
    """The ops that `Session.run(fetches)` would run, given the tensors named in `fed`.

    A graph leaves the order of a variable's reads and writes open unless a dependency fixes it,
    while a tf.function runs them as they are listed. A Session starts each op as soon as it can,
    so in practice such a read comes first. It does in this list too.
    """

    def sources(op: tf.Operation) -> list[tf.Operation]:
        controls = [c for c in op.control_inputs if not (c.outputs and c.outputs[0].name in fed)]
        return [tensor.op for tensor in op.inputs if tensor.name not in fed] + controls

    rank: dict[tf.Operation, tuple[int, bool]] = {}  # (writes it waits for, whether it writes)
    pending = [op_of(fetch) for fetch in fetches if fetch.name not in fed][::-1]
    while pending:
        op = pending[-1]
        if op in rank:
            pending.pop()
            continue
        if op.type in ("Enter", "Merge", "Switch"):
            raise NotImplementedError(
                f"{op.name} is TensorFlow 1 control flow, which Keras cannot run. "
                "Use tf.cond or tf.while_loop."
            )
        before = sources(op)
        waiting = [source for source in before if source not in rank]
        if waiting:
            pending += reversed(waiting)
        else:
            writes_before = max((sum(rank[source]) for source in before), default=0)
            rank[op] = (writes_before, bool(written_resources(op)))
    return sorted(rank, key=rank.__getitem__)
