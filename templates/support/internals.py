"""The private TensorFlow names that this package uses outside `training/`.

TensorFlow may move any of them, so look here first when an upgrade breaks an import. The modules
that subclass or repair TensorFlow's own classes also use private names: contrib_heads,
contrib_learn, contrib_opt, contrib_rnn and slim_fixes.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import tensor_util
from tensorflow.python.ops import confusion_matrix, control_flow_util, lookup_ops, summary_ops_v2
from tensorflow.python.tpu import tpu_function
from tensorflow.python.training.saving import saveable_object_util
from tensorflow.python.util import nest

# tf.init_scope does not reach eager mode from a tf.Graph, or after disable_eager_execution.
eager_mode = context.eager_mode

# contrib exported these, and TensorFlow 2 does not.
index_table_from_tensor = lookup_ops.index_table_from_tensor
index_to_string_table_from_tensor = lookup_ops.index_to_string_table_from_tensor
map_structure_up_to = nest.map_structure_up_to
remove_squeezable_dimensions = confusion_matrix.remove_squeezable_dimensions

# Unlike tf.summary.scalar, it writes at the global step by default and needs no TensorBoard.
scalar_summary = summary_ops_v2.scalar


def tpu_cores() -> int | None:
    """The number of replicas that the graph is being built for, or None off a TPU.

    TPUEstimator uses no tf.distribute strategy, so no replica context knows it.
    """
    return tpu_function.get_tpu_context().number_of_shards


def is_building_for_xla() -> bool:
    """Whether XLA will compile the ops that are made now. No public function tells."""
    return control_flow_util.GraphOrParentsInXlaContext(tf.get_default_graph())


def by_checkpoint_name(variables: Any) -> dict[str, Any]:
    """The variables under the names that a Saver gives them, with partitions grouped."""
    return saveable_object_util.op_list_to_dict(variables, convert_variable_to_tensor=False)


def add_tensor_type(tensor_type: type) -> None:
    """Make tf.is_tensor accept a class. TensorFlow 2 dropped the function that did this."""
    tensor_util.tf_type_classes += (tensor_type,)


def compile_arguments(model: Any) -> dict[str, Any]:
    """What a Keras model was compiled with. Its `get_compile_config` loses custom functions."""
    return {
        "optimizer": model.optimizer,
        "loss": model.loss,
        "metrics": model.compiled_metrics._user_metrics,
        "loss_weights": model.compiled_loss._user_loss_weights,
        "weighted_metrics": model.compiled_metrics._user_weighted_metrics,
    }
