"""The tf_slim names that the table gives without slim_fixes, in a process that never loads it."""

import sys

import tensorflow.compat.v1 as tf
from helpers import run, tensor


def case_layer_norm(contrib):
    values = tensor(2, 2, 3)
    return run(
        [contrib.layers.layer_norm(values), contrib.layers.layer_norm(values, begin_norm_axis=-1)]
    )


def case_regularizers(contrib):
    names = ("l1_regularizer", "l2_regularizer", "l1_l2_regularizer")
    return run([getattr(contrib.layers, name)(0.5)(tensor(3)) for name in names])


def case_initializers(contrib):
    names = ("variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d")
    tf.set_random_seed(1)
    return run([getattr(contrib.layers, name)(seed=2)([2, 3]) for name in names])


def case_arg_scope(contrib):
    framework = contrib.framework
    scoped = framework.add_arg_scope(lambda size=1: size)
    with framework.arg_scope([scoped], size=2):
        return [
            scoped(),
            framework.has_arg_scope(scoped),
            list(framework.current_arg_scope().values()),
        ]


def case_fixes_were_not_loaded(contrib):
    return [name for name in sys.modules if name.endswith("slim_fixes")]
