"""Makes a model_fn average its gradients over the TPU's cores."""

import ast

from tpumigrate.analysis.placement.call_names import OPTIMIZER_POSITIONS
from tpumigrate.analysis.placement.queries import calls_at, placement
from tpumigrate.analysis.syntax import original_name, sole_value
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.wrapping import wrap

_EXAMPLE = """\
import tensorflow.compat.v1 as tf
{}

def model_fn(features, mode):
    loss = tf.reduce_mean(tf.get_variable("weight", []) * features)
    optimizer = tf.train.AdamOptimizer()
    train_op = {}.minimize(loss)
    return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op)
"""

RULE = Rule(
    "tpu-cross-shard",
    "tpu",
    "Average the gradients over the TPU's cores.",
    "Without `CrossShardOptimizer`, each core applies the gradient of its own part of the batch, "
    "and the copies of the weights drift apart. Under v2 control flow TensorFlow does not even "
    "raise. The fix acts only while a TPU graph is built. For `apply_gradients` it averages the "
    "gradients itself, because there `CrossShardOptimizer` would add them up. A model that uses "
    "Mesh TensorFlow or `cross_replica_sum` is left alone.",
    before=_EXAMPLE.format("", "optimizer"),
    after=_EXAMPLE.format(
        "from tpu_support import cross_shard\n", "cross_shard.optimizer(optimizer)"
    ),
    errors=(
        "CrossShardOptimizer must be used for model training on TPUs",
        "train_op never sums over the replicas",
    ),
    unsafe="on a TPU, the update becomes the mean of the cores' gradients, which matches one "
    "device only if the loss is a mean over the batch.",
)

_PROBLEM = "On a TPU each core would apply its own gradient: there is no `CrossShardOptimizer`."


@RULE.on(ast.Module)
def average_gradients(file: Editor, _root: ast.Module) -> None:
    for call in calls_at(file, placement(file).unaveraged_updates):
        name = original_name(file.module, call)
        if name == "apply_gradients":
            helper, given = "mean", argument(call, 0, "grads_and_vars")
        elif name in OPTIMIZER_POSITIONS:
            helper, given = "optimizer", argument(call, OPTIMIZER_POSITIONS[name], "optimizer")
        else:
            helper, given = "optimizer", getattr(call.func, "value", None)
        if given is None or (helper == "optimizer" and not _can_be_wrapped(file, given)):
            file.manual(RULE, call, f"{_PROBLEM} Wrap a `tf.train` optimizer in one.")
        elif file.fix(RULE, call, _PROBLEM):
            wrap(file, given, file.spell(f"tpu_support.cross_shard:{helper}", call))


def _can_be_wrapped(file: Editor, given: ast.expr) -> bool:
    """CrossShardOptimizer takes neither an optimizer's name nor one of Keras's."""
    value = sole_value(file.module, given)
    maker = file.module.api_name(value.func) if isinstance(value, ast.Call) else None
    return not isinstance(value, ast.Constant) and ".optimizers." not in (maker or "")
