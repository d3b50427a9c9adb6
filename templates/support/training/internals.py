"""Everything that this package takes from outside TensorFlow's public API."""

from tensorflow.python.client.session import SessionInterface
from tensorflow.python.eager.context import context as runtime
from tensorflow.python.eager.context import eager_mode
from tensorflow.python.ops.control_flow_ops import XLAControlFlowContext
from tensorflow.python.tpu.tpu_function import tpu_shard_context

__all__ = [
    "SUMMARY_WRITER_INITIALIZERS",
    "SessionInterface",
    "XLAControlFlowContext",
    "eager_mode",
    "runtime",
    "tpu_shard_context",
]

# The graph collection in which tf.summary.create_file_writer leaves its setup.
SUMMARY_WRITER_INITIALIZERS = "_SUMMARY_WRITER_V2"
