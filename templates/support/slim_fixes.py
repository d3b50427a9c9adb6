"""Repairs tf_slim 1.1.0 for TensorFlow 2.15 and later. Import it for its effect.

tf_slim calls private TensorFlow names that have since moved, so batch_norm, dropout on a tensor
flag, tfexample_decoder, optimize_loss and others fail when called. Only tf_slim's own references
are replaced here: TensorFlow's modules stay as they are.
"""

import sys
from types import ModuleType
from typing import Any

import tensorflow.compat.v1 as tf
import tf_slim  # noqa: F401

_MOVED = {
    "tensorflow.python.framework.ops": {"IndexedSlices": tf.IndexedSlices, "Tensor": tf.Tensor},
    "tensorflow.python.layers.normalization": {"BatchNormalization": tf.layers.BatchNormalization},
    "tensorflow.python.ops.array_ops": {"stack": tf.stack, "unstack": tf.unstack},
    "tensorflow.python.ops.control_flow_ops": {
        "Assert": tf.Assert,
        "case": tf.case,
        "cond": tf.cond,
        "while_loop": tf.while_loop,
    },
    "tensorflow.python.ops.variable_scope": {"variable": tf.Variable},
}


class _Repaired:
    """A private TensorFlow module, with the names that have left it."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        vars(self).update(_MOVED[module.__name__])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def _repair() -> None:
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("tf_slim."):
            for name, value in list(vars(module).items()):
                if isinstance(value, ModuleType) and value.__name__ in _MOVED:
                    setattr(module, name, _Repaired(value))


_repair()
