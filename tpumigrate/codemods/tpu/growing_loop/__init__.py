"""Rewrites a tensor that grows in a graph loop to a TensorArray of fixed size."""

from tpumigrate.codemods.rule import Rule

_EXAMPLE = """\
import tensorflow as tf


@tf.function(jit_compile=True)
def squares():
    found = tf.constant([-1])
{}
    return found
"""

RULE = Rule(
    "tpu-growing-loop",
    "tpu",
    "Collect a tensor that grows in a graph loop in a `TensorArray`.",
    "XLA needs each loop variable to keep one shape, whatever `shape_invariants` allows. The fix "
    "writes the pieces to a `TensorArray` of fixed size, and joins them to the initial value after "
    "the loop, so the result is the same. `tpu_support.loops` does this for `tf.while_loop`, for "
    "other axes and for loops that may not run at all.\n\n"
    "The loop is only reported if its number of iterations is not known when it starts, or if it "
    "reads the tensor while that grows. Then allocate the greatest size and update it in place.",
    before=_EXAMPLE.format(
        """\
    for n in tf.range(4):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(found, [None])])
        found = tf.concat([found, [n * n]], axis=0)"""
    ),
    after=_EXAMPLE.format(
        """\
    found_pieces = tf.TensorArray(found.dtype, size=4)
    for n in tf.range(4):
        found_pieces = found_pieces.write(n, [n * n])
    found = tf.concat([found, *tf.unstack(found_pieces.stack())], axis=0)"""
    ),
    errors=("Input and output shapes of loop body do not match",),
)
