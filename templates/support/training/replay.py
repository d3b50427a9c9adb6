"""Copies ops from the graph that model_fn built into the tf.function being traced."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from .functions import FunctionLibrary, check_one_group, rename_calls, reseed
from .internals import without_colocation
from .ordering import needed_ops, written_resources


def makes_resource(op: tf.Operation) -> bool:
    """Whether `op` is a lookup table, iterator, queue, summary writer or the like."""
    return (
        op.type not in ("VarHandleOp", "OneShotIterator")  # the latter cannot be shared
        and [output.dtype for output in op.outputs] == [tf.resource]
        and "shared_name" in op.node_def.attr
    )


class Replayer:
    """Copies ops of `graph`. `variables` maps each handle's name to the variable to use for it."""

    def __init__(self, graph: tf.Graph, variables: Mapping[str, Any], replicas: int) -> None:
        self.variables = variables
        self.library = FunctionLibrary(graph, replicas)
        self._replicas = replicas
        self._resource_prefix = uuid.uuid4().hex

    def copy(
        self,
        fetches: Sequence[Any],
        feeds: Mapping[str, Any],
        variables: Mapping[str, Any] | None = None,
        replica: int | None = None,
    ) -> list[Any]:
        """Returns the copy of each fetched tensor, and for each op a tensor that waits for it.

        `replica` is given for a step off the TPU, whose sums and seeds have to be adapted.
        """
        variables = self.variables if variables is None else variables
        tensors = dict(feeds)
        ops = needed_ops(fetches, feeds)
        nodes = [op.node_def for op in ops]
        renamed = self.library.install(nodes, replica)
        copies: dict[tf.Operation, tf.Operation] = {}
        for op, node in zip(ops, nodes):
            if op.type == "VarHandleOp":
                tensors[op.outputs[0].name] = variables[op.outputs[0].name].handle
                continue
            if op.type == "Placeholder":
                raise ValueError(f"The placeholder {op.name} was given no value.")
            inputs = [tensors[tensor.name] for tensor in op.inputs]
            controls = [copies[control] for control in op.control_inputs if control in copies]
            if written_resources(op):
                # When the input runs out, no part of the step may have happened.
                controls += list(feeds.values())[:1]
            with tf.control_dependencies(controls):
                if op.type == "CrossReplicaSum" and replica is not None:
                    copies[op] = self._sum_without_tpu(op, inputs[0])
                elif op.type == "ResourceGather" and replica is not None and _has_dense_updates(op):
                    copies[op] = _gather_from_value(op, *inputs)
                else:
                    rename_calls(node, renamed)
                    reseed(node, replica or 0)
                    copies[op] = self._create(op, node, inputs)
            for old, new in zip(op.outputs, copies[op].outputs):
                new.set_shape(old.shape)
                tensors.setdefault(old.name, new)
        results = [
            copies.get(fetch, tf.no_op())
            if isinstance(fetch, tf.Operation)
            else tensors[fetch.name]
            for fetch in fetches
        ]
        # A function drops what no result depends on, even a conditional that has effects.
        with tf.control_dependencies(results):
            return [tf.identity(True if isinstance(r, tf.Operation) else r) for r in results]

    def _create(self, op: tf.Operation, node: Any, inputs: list[Any]) -> tf.Operation:
        if makes_resource(op):
            # Every function of this run, and of no other, must find the same resource.
            name = node.attr["shared_name"].s or op.name.encode()
            node.attr["shared_name"].s = self._resource_prefix.encode() + name
        attributes = without_colocation(node)
        return tf.compat.v1.get_default_graph().create_op(
            node.op, inputs, [output.dtype for output in op.outputs], name=op.name, attrs=attributes
        )

    def _sum_without_tpu(self, op: tf.Operation, value: tf.Tensor) -> tf.Operation:
        if self._replicas > 1:
            check_one_group(op.name, tf.get_static_value(op.inputs[1]))
            # Not all_reduce, which searches the whole graph at every call.
            value = tf.distribute.get_replica_context().merge_call(_sum, [tf.identity(value)])
        return tf.identity(value).op


def _has_dense_updates(gather: tf.Operation) -> bool:
    """Whether the variable that `gather` reads is only ever updated as a whole."""
    dense = ("Assign", "ReadVariableOp", "ResourceApply", "ResourceGather", "Var")
    return all(user.type.startswith(dense) for user in gather.inputs[0].consumers())


def _gather_from_value(op: tf.Operation, handle: tf.Tensor, indices: tf.Tensor) -> tf.Operation:
    """A ResourceGather as a read and a plain gather.

    After one ResourceGather, TensorFlow copies the variable whenever it is read or assigned.
    """
    value = tf.raw_ops.ReadVariableOp(resource=handle, dtype=op.outputs[0].dtype)
    batch_dims = op.get_attr("batch_dims")
    return tf.raw_ops.GatherV2(
        params=value, indices=indices, axis=batch_dims, batch_dims=batch_dims
    ).op


def _sum(strategy: tf.distribute.Strategy, values: Any) -> Any:
    return strategy.extended.reduce_to("SUM", values, destinations=values)
