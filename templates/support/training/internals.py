"""Every private name of TensorFlow and Keras that the trainer uses.

They may move in any release, so look here first when an upgrade breaks the trainer.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.client import session
from tensorflow.python.eager import context
from tensorflow.python.ops import control_flow_ops
from tensorflow.python.tpu import tpu_function

# Saver.save accepts only its subclasses, and the public ones start a session of their own.
SessionInterface = session.SessionInterface

# tf.init_scope does not reach eager mode from a tf.Graph, or after disable_eager_execution.
eager_mode = context.eager_mode

# Tells CrossShardOptimizer and cross_replica_sum the number of replicas. The public functions
# that do so, such as tf.tpu.replicate, also rewrite the graph for a TPU.
tpu_shard_context = tpu_function.tpu_shard_context


@contextlib.contextmanager
def building_for_xla() -> Iterator[None]:
    """Makes loops get the fixed-size gradients that XLA needs, without compiling anything."""
    xla = control_flow_ops.XLAControlFlowContext()
    xla.Enter()
    try:
        yield
    finally:
        xla.Exit()


def register_function(definition: Any) -> None:
    """Lets eager execution call a FunctionDef. tf.import_graph_def only adds it to a graph."""
    if not context.context().has_function(definition.signature.name):
        context.context().add_function_def(definition)


def read_only_inputs(op: tf.Operation) -> list[int]:
    """The positions of the resources that a conditional, loop or call only reads."""
    return list(op.node_def.attr["_read_only_resource_inputs"].list.i)


def without_colocation(node: tf.NodeDef) -> dict[str, Any]:
    """A node's attributes, less the one that ties it to other nodes of its graph by name."""
    return {name: value for name, value in node.attr.items() if name != "_class"}


def summary_writer_initializers(graph: tf.Graph) -> list[tf.Operation]:
    """The ops that open the graph's tf.summary file writers. tf.GraphKeys has no key for them."""
    return graph.get_collection("_SUMMARY_WRITER_V2")


def listeners_of(hook: tf.train.CheckpointSaverHook) -> list[Any]:
    """The hook's own list of listeners, which otherwise only its constructor can set."""
    return hook._listeners


def count_train_steps(model: Any, steps: int) -> None:
    """Advances the counter that Keras's TensorBoard callback takes its step from."""
    model._train_counter.assign_add(steps)
