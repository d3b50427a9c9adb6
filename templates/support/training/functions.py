"""Adapts a graph's functions (the bodies of its conditionals, loops and maps) to one replica."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow.compat.v1 as tf

from .internals import register_function

_REPLICA_SEED_STRIDE = 1_000_003
# Far above the keys that tf.distribute gives its own collectives.
_COLLECTIVE_KEY_BASE = 1 << 24
_collective_keys = itertools.count(_COLLECTIVE_KEY_BASE)


def reseed(node: tf.NodeDef, replica: int) -> None:
    """Gives a seeded random op a stream of its own. Replica 0 keeps the stream it had."""
    if replica and "seed2" in node.attr and (node.attr["seed"].i or node.attr["seed2"].i):
        node.attr["seed2"].i += replica * _REPLICA_SEED_STRIDE


def called_functions(node: tf.NodeDef) -> Iterator[Any]:
    """The attributes of `node` that name a function."""
    for value in node.attr.values():
        if value.HasField("func"):
            yield value.func
        elif value.HasField("list"):
            yield from value.list.func


def rename_calls(node: tf.NodeDef, names: Mapping[str, str]) -> None:
    node.op = names.get(node.op, node.op)
    for function in called_functions(node):
        function.name = names.get(function.name, function.name)


class FunctionLibrary:
    """The functions of a finished graph, ready to be copied into another."""

    def __init__(self, graph: tf.Graph, replicas: int) -> None:
        whole = graph.as_graph_def()
        self._source = tf.GraphDef(library=whole.library, versions=whole.versions)
        self._functions = {f.signature.name: f for f in self._source.library.function}
        self._replicas = replicas
        self._instance_keys: dict[tuple[str, str], int] = {}

    def reachable(self, nodes: list[tf.NodeDef]) -> list[Any]:
        """The definitions of the functions that `nodes` call, directly or not."""
        found: dict[str, Any] = {}
        pending = list(nodes)
        while pending:
            node = pending.pop()
            for name in [node.op, *(function.name for function in called_functions(node))]:
                if name in self._functions and name not in found:
                    found[name] = self._functions[name]
                    pending += found[name].node_def
        return list(found.values())

    def install(self, nodes: list[tf.NodeDef], replica: int | None) -> dict[str, str]:
        """Adds what `nodes` call to the current graph, and returns the names that changed.

        `replica` is None where the functions can stay as they are: on the host and on a TPU.
        """
        functions = self.reachable(nodes)
        if not functions:
            return {}
        adapted = tf.GraphDef(versions=self._source.versions)
        adapted.library.function.extend(functions)
        names = {}
        inner = [node for function in functions for node in function.node_def]
        sums = any(node.op == "CrossReplicaSum" for node in inner)
        if replica is not None and (replica or sums):
            for function in adapted.library.function:
                name = function.signature.name
                names[name] = f"{name}_replica_{replica}"
            for function in adapted.library.function:
                self._adapt(function, replica, names)
        tf.import_graph_def(adapted)
        for function in adapted.library.function:
            register_function(function)
        return names

    def _adapt(self, function: Any, replica: int, names: Mapping[str, str]) -> None:
        for node in list(function.node_def):
            reseed(node, replica)
            rename_calls(node, names)
            if node.op == "CrossReplicaSum":
                self._sum_without_tpu(function, node)
        function.signature.name = names[function.signature.name]

    def _sum_without_tpu(self, function: Any, node: tf.NodeDef) -> None:
        """Replaces a CrossReplicaSum with a collective op.

        A strategy's all_reduce cannot be called inside a conditional or a loop.
        """
        value, groups, *controls = node.input
        del node.input[:]
        if self._replicas == 1:
            node.op = "Identity"
            node.input.extend([value, *controls])
            return
        for other in function.node_def:
            if other.name == groups.split(":")[0] and other.op == "Const":
                check_one_group(node.name, tf.make_ndarray(other.attr["value"].tensor))
        instance = self._instance_keys.setdefault(
            (function.signature.name, node.name), next(_collective_keys)
        )
        arguments = {
            "group_size": self._replicas,
            "group_key": _COLLECTIVE_KEY_BASE + self._replicas,
            "instance_key": instance,
        }
        collective = function.node_def.add(name=f"{node.name}/sum", op="CollectiveReduceV2")
        collective.input.append(value)
        for name, number in arguments.items():
            constant = function.node_def.add(name=f"{node.name}/{name}", op="Const")
            constant.attr["dtype"].type = tf.int32.as_datatype_enum
            constant.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(number, tf.int32))
            collective.input.append(f"{constant.name}:output:0")
        collective.input.extend(controls)
        collective.attr["T"].CopyFrom(node.attr["T"])
        collective.attr["merge_op"].s = b"Add"
        collective.attr["final_op"].s = b"Id"
        collective.attr["Nordering_token"].i = 0
        node.op = "Identity"
        node.input.append(f"{collective.name}:data:0")


def check_one_group(name: str, groups: Any) -> None:
    if groups is None or len(groups) != 1:
        raise NotImplementedError(f"{name} sums over groups of replicas, which needs a TPU.")
