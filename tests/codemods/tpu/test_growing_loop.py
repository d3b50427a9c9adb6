"""Which loops are touched. tests/on_tensorflow/hazards runs the fixed ones."""

import pytest

from tests.codemods.tpu.programs import check, compiled
from tests.helpers import migrate

RULE = "tpu-growing-loop"
OPTIONS = "tf.autograph.experimental.set_loop_options"
GROWS = f"{OPTIONS}(shape_invariants=[(v, tf.TensorShape([None]))])"


def loop(header, *body):
    return compiled("\n    ".join([header, *body]))


def while_loop(cond, body, mark="  # !"):
    return compiled(f"_, v = tf.while_loop(lambda i, v: {cond}, lambda i, v: {body}, [0, v]){mark}")


@pytest.mark.parametrize(
    "code",
    [
        loop("for i in tf.range(3):", "v = tf.concat([v, [x[i]]], 0)  # !"),
        loop("for i in range(n):", GROWS, "v = tf.concat([v, x], 0)  # !"),
        loop("for i in tf.range(tf.shape(x)[0]):", GROWS, "v = tf.concat([x, v], 0)  # !"),
        loop("i = 0\nwhile n > i:", GROWS, "v = tf.concat([v, x], 0)  # !", "i = tf.add(i, 1)"),
        loop("for i in tf.range(3):", GROWS, "v = tf.concat([v, [tf.reduce_sum(x[:i])]], 0)  # !"),
        loop("for i in tf.range(3):", "y = x[i]", "v = tf.concat([v, [y]], 0)  # !", "del y"),
        while_loop("i < 5", "[i + 1, tf.concat([v, x[i : i + 1]], 0)]"),
        while_loop("i < 5", "[1 + i, tf.concat([v, x], 0)]"),
    ],
)
def test_fixed_by_default(code):
    assert "set_loop_options" not in check(code, RULE, "fixed")
    assert migrate(code)[0] == migrate(code, unsafe_fixes=True)[0]


@pytest.mark.parametrize(
    "code",
    [
        loop("while tf.reduce_sum(x) < 9:", GROWS, "x *= 2", "v = tf.concat([v, x], 0)  # !"),
        loop("m = tf.reduce_max(x)\nfor i in tf.range(m):", GROWS, "v = tf.concat([v, x], 0)  # !"),
        loop("for i in tf.range(3):", "v = tf.concat([v, x], 0)  # !", "if x[0] > 0: break"),
        loop("for i in tf.range(3):", GROWS, "if i > 1:", "    v = tf.concat([v, x], 0)  # !"),
        loop("for i in tf.range(3):", GROWS, "v = tf.concat([v, [v[-1] + 1]], 0)  # !"),
        loop("for i in tf.range(3):", GROWS, "w = tf.concat([v, x], 0)  # !", "v = w"),
        loop("for i in tf.range(3):", GROWS, "part = x[:i]", "v = tf.concat([v, part], 0)  # !"),
        loop("for i in tf.range(3):", GROWS, "v = tf.concat([v, tf.ones([i])], 0)  # !"),
        loop("for i in tf.range(3):", GROWS, "a, b = x[:i], 1", "v = tf.concat([v, a], 0)  # !"),
        loop("for i in tf.range(3):", GROWS, "v *= 2", "v = tf.concat([v, x], 0)  # !"),
        loop("for i in tf.range(3):", "a = x[:i]", "a *= 2", "v = tf.concat([v, a], 0)  # !"),
        loop("for i in tf.range(3):", GROWS, "v = tf.concat([x, v, x], 0)  # !"),
        loop("for i in tf.range(3):", "for j in tf.range(3):", "    v = tf.concat([v, x], 0)  # !"),
        loop("last = lambda: v[-1]\nfor i in tf.range(3):", "v = tf.concat([v, [last()]], 0)  # !"),
        loop("i = 1\nwhile i < n:", GROWS, "v = tf.concat([v, x], 0)  # !", "i *= 2"),
        loop("i = 0\nwhile i < n:", GROWS, "v = tf.concat([v, x], 0)  # !", "i += 1", "n -= 1"),
        while_loop("tf.size(v) < 5", "[i + 1, tf.concat([v, x], 0)]"),
        while_loop("i < 5", "[i + 1, tf.concat([v, v], 0)]"),
        while_loop("i < 5", "[i + n, tf.concat([v, x], 0)]"),
    ],
)
def test_only_reported(code):
    assert check(code, RULE, "manual") == code


@pytest.mark.parametrize(
    "code",
    [
        loop("for i in range(3):", GROWS, "v = tf.concat([v, x], 0)"),
        loop("for i in range(n):", GROWS, "v = tf.concat([v, x], 0)") + "f(tf.ones([1]), 3)\n",
        loop("for part in tf.unstack(x):", "v = tf.concat([v, [part]], 0)"),
        loop("for i in range(x.shape[0]):", "v = tf.concat([v, x], 0)") + "f(tf.ones([1]), 3)\n",
        loop("for i in range(len(x)):", "v = tf.concat([v, x], 0)") + "f(tf.ones([1]), 3)\n",
        loop("for i in tf.range(3):", "v = tf.concat([v[1:], [x[i]]], 0)"),
        loop("for i in tf.range(3):", "v = tf.concat([v, [x[i]]], 0)", "v = v[1:]"),
        loop("for i in tf.range(3):", "v = x * 2", "v = tf.concat([v, x], 0)"),
        loop("for i in tf.range(3):", "v = cell(tf.concat([v, x], 0))"),
        loop("for i in tf.range(3):", GROWS, "v = tf.concat([v, x], 0)").replace("True", "False"),
        while_loop("i < 5", "[i + 1, tf.concat([v[1:], x], 0)]", mark=""),
    ],
)
def test_shapes_that_do_not_grow_in_a_compiled_loop(code):
    assert check(code) == code


def test_a_wide_slice_may_run_past_the_end_so_its_fix_is_unsafe():
    code = loop("for i in tf.range(3):", GROWS, "v = tf.concat([v, x[2 * i : 2 * i + 2]], 0)  # !")
    assert "loops.window(x, 2 * i, 2)" in check(code, RULE, "fixed")
    assert migrate(code)[0] == code


def test_other_loop_options_stay():
    options = f"{OPTIONS}(parallel_iterations=1, shape_invariants=[(v, [None]), (x, [None])])"
    code = loop("for i in tf.range(3):", options, "v = tf.concat([v, [1.0]], 0)  # !")
    assert "(parallel_iterations=1, shape_invariants=[(x, [None])])" in check(code)


def test_a_loop_of_methods_with_its_bound_among_the_variables():
    code = """
        import tensorflow as tf

        class Decoder:
            def more(self, i, stop, found):
                return i < stop

            def step(self, i, stop, found):
                longer = tf.concat([found, [i]], axis=0)  # !
                return i + 1, stop, longer

            @tf.function(jit_compile=True)
            def run(self, count):
                return tf.while_loop(self.more, self.step, (0, count, tf.constant([1])))
        """
    assert "grows={2: 0}, counter=0, stop=count)" in check(code, RULE, "fixed")
