"""Where code runs, seen through `py_func`, which is a hazard on the device and nowhere else."""

import pytest

from tests.codemods.tpu.programs import check, marked, model
from tests.helpers import migrate_in_place, tidy, write_tree

HAZARD = "tf.py_func(abs, [x], tf.float32)"
STRATEGY = "strategy = tf.distribute.TPUStrategy(resolver)"

PROGRAMS = {
    "builder with a network as its argument": f"""
        def network(x):
            return {HAZARD}  # !
        def unused(x):
            return {HAZARD}
        def builder(net):
            def model_fn(features, mode):
                return net(features)
            return model_fn
        def run(fn):
            tf.contrib.tpu.TPUEstimator(model_fn=fn)
        run(builder(network))
        """,
    "partial and lambda": f"""
        def network(x):
            return {HAZARD}  # !
        def model_fn(net, features, mode):
            return net(features)
        tf.contrib.tpu.TPUEstimator(functools.partial(model_fn, lambda x: network(x)))
        """,
    "one helper, called from the device and from the host": f"""
        def apply(fn, x):
            return fn(x)
        def first(x):
            return {HAZARD}  # !
        def second(x):
            return {HAZARD}  # !
        def on_host(x):
            return {HAZARD}
        def model_fn(features):
            return apply(first, features), apply(second, features)
        apply(on_host, 1)
        tf.contrib.tpu.TPUEstimator(model_fn)
        """,
    "methods, overrides and a table of classes": f"""
        class Base:
            def __init__(self, head):
                self._head = head
            def __call__(self, features):
                return self._head(self.body(features))
        class Used(Base):
            def __init__(self):
                super().__init__(head)
            def body(self, x):
                return {HAZARD}  # !
        class Unused(Base):
            def body(self, x):
                return {HAZARD}
        def head(x):
            return {HAZARD}  # !
        MODELS = {{"used": Used}}
        tf.contrib.tpu.TPUEstimator(MODELS[name]())
        """,
    "a switch in the constructor": f"""
        class Sampler:
            def __init__(self, is_static=False):
                self._is_static = is_static
            def sample(self, x):
                if not self._is_static:
                    return {HAZARD}
        tf.contrib.tpu.TPUEstimator(lambda features: Sampler(True).sample(features))
        """,
    "estimators that never use a TPU": f"""
        def model_fn(features, mode):
            x = {HAZARD}
            return tf.contrib.tpu.TPUEstimatorSpec(mode)
        tf.contrib.tpu.TPUEstimator(model_fn, use_tpu=False)
        tf.estimator.Estimator(lambda x: {HAZARD})
        """,
    "strategy.run": f"""
        {STRATEGY}
        other = tf.distribute.MirroredStrategy()
        def step(x):
            return {HAZARD}  # !
        def train(s, x):
            s.run(step, args=({HAZARD},))
            other.run(lambda x: {HAZARD})
            session.run(lambda x: {HAZARD})
        train(strategy, 1)
        """,
    "jit_compile and tpu.rewrite": f"""
        @tf.function(jit_compile=False)
        def plain(x):
            return {HAZARD}
        @functools.partial(tf.function, experimental_compile=True)
        def decorated(x):
            return {HAZARD}  # !
        tf.function(lambda x: {HAZARD}, jit_compile=True)  # !
        tf.function(jit_compile=flag)(lambda x: {HAZARD})  # !
        tf.tpu.rewrite(lambda x: {HAZARD}, [1.0])  # !
        """,
    "Keras under a TPUStrategy": f"""
        {STRATEGY}
        class Inner(tf.keras.layers.Layer):
            def call(self, x):
                return {HAZARD}  # !
        class Outside(tf.keras.layers.Layer):
            def call(self, x):
                return {HAZARD}
        def loss(y, x):
            return {HAZARD}  # !
        def build():
            x = {HAZARD}
            square = tf.keras.layers.Lambda(lambda x: {HAZARD})  # !
            return tf.keras.Sequential([Inner(), square])
        with strategy.scope():
            model = build()
            model.compile("adam", loss=loss)
        model.fit(rows.map(Outside()))
        """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_file(name):
    check("import functools\nimport tensorflow.compat.v1 as tf\n" + tidy(PROGRAMS[name]))


def test_what_a_model_fn_hands_to_the_host():
    body = f"""
        def on_host(x):
            return {HAZARD}
        def branch():
            return {HAZARD}  # !
        tf.cond(loss > 0, branch, tf.no_op)
        tf.contrib.tpu.outside_compilation(on_host, loss)
        with tf.init_scope():
            {HAZARD}
        with mtf.utils.outside_all_rewrites():
            on_host({HAZARD})
        """
    check(model(body, "host_call=(on_host, [logits]), scaffold_fn=on_host"))


@pytest.mark.parametrize(
    "on_tpu",
    [
        'params["use_tpu"]',
        "FLAGS.use_tpu or verbose",
        'os.environ.get("ON_TPU") == "1"',
        "FLAGS.tpu is not None",
        'device == "tpu"',
        '"COLAB_TPU_ADDR" in os.environ',
    ],
)
def test_a_branch_that_a_tpu_does_not_take(on_tpu):
    body = f"""
        if {on_tpu}:
            {HAZARD}  # !
        else:
            {HAZARD}
        if FLAGS.tpu_verbose:
            pass
        else:
            {HAZARD}  # !
        if {on_tpu}:
            return
        {HAZARD}
        """
    check(model(body).replace("return\n", "return tf.contrib.tpu.TPUEstimatorSpec(mode)\n"))


def test_across_modules(tmp_path):
    files = {
        "main.py": """
            import tensorflow as tf
            import nets
            from nets.models import make as make_model
            tf.contrib.tpu.TPUEstimator(make_model(nets.Small()))
            """,
        "nets/__init__.py": "from .small import *\n",
        "nets/compat.py": "import tensorflow as tf\n",
        "nets/models.py": "def make(net):\n    return lambda features: net.run(features)\n",
        "nets/small.py": f"""
            from .compat import tf
            class Small:
                def run(self, x):
                    return {HAZARD}  # !
                def debug(self, x):
                    return {HAZARD}
            """,
    }
    findings = migrate_in_place(write_tree(tmp_path, files)).findings
    found = [(str(f.path).rpartition("/")[2], f.line) for f in findings if f.kind == "tpu"]
    assert found == [("small.py", line) for line in marked(tidy(files["nets/small.py"]))]


def test_recursion_and_long_chains_end():
    chain = "".join(f"def f{n}(x):\n    return f{n + 1}(f{n + 1}(x)) + f0(x)\n" for n in range(40))
    total = " + ".join(["loss"] * 1400)
    check(model(f"f0(loss)\nprint({total})", "host_call=(log, [logits])", around=chain))


def test_what_a_base_class_is_given_elsewhere_is_not_on_the_device():
    check(
        """
        import tensorflow as tf

        class Model:
            def __init__(self, build):
                self.build = build

        class TPUModel(Model):
            def __init__(self, build):
                super().__init__(build)

            def model_fn(self, features, mode):
                return tf.contrib.tpu.TPUEstimatorSpec(mode, self.build(features))

        Model(lambda x: tf.py_func(abs, [x], tf.float32))
        TPUModel(lambda x: tf.py_func(abs, [x], tf.float32))  # !
        """,
        "tpu-py-func",
    )


@pytest.mark.parametrize(("keep", "count"), [("self.spec =", 0), ("return", 1)])
def test_a_spec_that_a_test_keeps_for_itself_is_no_model_fn(tmp_path, keep, count):
    code = f"""
        import tensorflow as tf

        class SpecTest(tf.test.TestCase):
            def build(self, x):
                {keep} tf.contrib.tpu.TPUEstimatorSpec("eval", loss={HAZARD})
        """
    findings = migrate_in_place(write_tree(tmp_path, {"spec_test.py": code})).findings
    assert sum(finding.kind == "tpu" for finding in findings) == count
