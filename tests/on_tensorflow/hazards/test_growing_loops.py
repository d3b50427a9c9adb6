"""Each loop fails under XLA as written, and gives the same values everywhere once it is fixed."""

import json
from pathlib import Path
from textwrap import dedent, indent

import pytest
import tensorflow as tf
from tpumigrate.templates.support import loops

from tests.helpers import migrate_in_place, run_python, write_tree
from tpumigrate.codemods.tpu.growing_loop import RULE

RUNNER = Path(__file__).parent / "programs" / "run_loops.py"
PROGRAM = """\
import tensorflow as tf


@tf.function(jit_compile=True)
def f(n):
    x = tf.reshape(tf.range(12.0), [6, 2])
{body}

def run():
    return [f(3), f(0), f(tf.constant(2)), f(tf.constant(0))]
"""
LOOPS = {
    "fixed_count": """
        v = tf.constant([-1])
        for i in tf.range(4):
            grows(shape_invariants=[(v, tf.TensorShape([None]))])
            v = tf.concat((v, [i * i]), 0)
        return v
        """,
    "empty_start": """
        v = tf.zeros([0, 2])
        for i in tf.range(n):
            grows(shape_invariants=[(v, tf.TensorShape([None, 2]))])
            v = tf.concat(axis=0, values=[v, x[i : i + 1]])
        return v
        """,
    "columns_and_prepending": """
        a, b = x[:, :1], tf.constant([7])
        for i in tf.range(1, 2 * n + 1, 2):
            grows(shape_invariants=[(a, tf.TensorShape([6, None])), (b, tf.TensorShape([None]))])
            scaled = x * tf.cast(i, tf.float32)
            a = tf.concat([a, scaled, x], axis=-1)
            b = tf.concat([[i, -i], b], axis=0)
        return a, b
        """,
    "over_rows": """
        v, rows = tf.ones([1, 1, 2]), x * 2.0
        for row in rows:
            grows(shape_invariants=[(v, tf.TensorShape([1, None, 2]))])
            v = tf.concat([v, row[None, None]], axis=1)
        return v
        """,
    "while_statement": """
        v, i = tf.constant([5]), tf.constant(1)
        while i <= n:
            grows(shape_invariants=[(v, tf.TensorShape([None]))])
            i += 1
            v = tf.concat([v, [i]], 0)
        return v, i
        """,
    "counting_down": """
        v, i = tf.constant([5], tf.int64), tf.cast(n, tf.int64)
        while i > 0:
            grows(shape_invariants=[(v, tf.TensorShape([None]))])
            v = tf.concat([v, [i]], 0)
            i = i - 2
        return v
        """,
    "while_loop_lambdas": """
        return tf.while_loop(
            lambda i, v: i < n,
            lambda i, w: (i + 1, tf.concat([w, [i * 3]], 0)),
            [tf.constant(0), tf.constant([-1, -2])],
            shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])],
        )[1]
        """,
    "while_loop_functions": """
        def more(v, i, total):
            return tf.less(i, n + 1)

        def step(v, i, total):
            total += x[i]
            v = tf.concat([total[:, None], v], axis=1)
            i += 2
            return v, i, total

        shapes = (tf.TensorShape([2, None]), tf.TensorShape([]), tf.TensorShape([2]))
        return tf.while_loop(more, step, (tf.ones([2, 2]), 1, x[0]), shapes, maximum_iterations=9)
        """,
    "gradient": """
        with tf.GradientTape() as tape:
            tape.watch(x)
            v, w, wide = x[:1], tf.ones([2, 1]), tf.TensorShape([2, None])
            for i in tf.range(3):
                grows(shape_invariants=[(v, tf.TensorShape([None, 2])), (w, wide)])
                v = tf.concat([v, x[i : i + 1] * x[:2]], 0)
                w = tf.concat([w, tf.expand_dims(x[i], 1)], 1)
            loss = tf.reduce_sum(v * v) + tf.reduce_sum(w * w)
        return loss, tape.gradient(loss, x)
        """,
}


def program(body):
    text = PROGRAM.format(body=indent(dedent(body).lstrip("\n"), "    "))
    return text.replace("grows(", "tf.autograph.experimental.set_loop_options(")


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, target):
    folder = write_tree(
        tmp_path_factory.mktemp("loops"), {f"{name}.py": program(LOOPS[name]) for name in LOOPS}
    )
    before = json.loads(run_python(RUNNER, folder, "graph", "xla", cwd=folder))
    migrate_in_place(folder, target=target)
    return before, json.loads(run_python(RUNNER, folder, "eager", "graph", "xla", cwd=folder))


@pytest.mark.parametrize("name", LOOPS)
def test_xla_refuses_the_loop_as_written(outcomes, name):
    error = outcomes[0][name]["xla"]
    assert isinstance(error, str)
    assert name == "gradient" or RULE.errors[0] in error


def test_xla_is_not_left_to_pad_pieces_of_unknown_length():
    @tf.function(jit_compile=True, autograph=False)
    def f(x, i):
        growth = loops.Growth(x, 1)
        return growth.result(growth.add(growth.start(), x[:i]))

    with pytest.raises(ValueError, match="static length"):
        f(tf.ones([3]), tf.constant(2))


@pytest.mark.parametrize("mode", ["eager", "graph", "xla"])
@pytest.mark.parametrize("name", LOOPS)
def test_the_fixed_loop_gives_the_same_values(outcomes, name, mode):
    before, after = outcomes
    assert isinstance(before[name]["graph"], list), before[name]["graph"]
    assert after[name][mode] == before[name]["graph"]
