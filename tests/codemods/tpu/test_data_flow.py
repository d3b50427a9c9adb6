"""Which functions reach the device through variables. `py_func` marks the ones that do."""

import pickle
from dataclasses import replace

import pytest

from tests.codemods.tpu.programs import check
from tests.helpers import migrate, tidy
from tpumigrate.analysis import context
from tpumigrate.analysis.placement import PLACEMENT

HAZARD = "tf.py_func(abs, [x], tf.float32)"
START = f"""\
import tensorflow.compat.v1 as tf
def used(x):
    return {HAZARD}  # !
def unused(x):
    return {HAZARD}
"""


def program(code):
    return f"{START}{tidy(code)}\ntf.estimator.tpu.TPUEstimator(model_fn)\n"


def in_model_fn(*lines):
    return "\n    ".join(["def model_fn(features):", *lines])


PROGRAMS = {
    "global": """
        def choose():
            global NET
            NET = used
        def model_fn(features):
            return NET(features)
        """,
    "a local that hides a global": """
        net = unused
        def model_fn(features):
            net = used
            return net(features)
        """,
    "nonlocal": """
        def model_fn(features):
            net = None
            def choose():
                nonlocal net
                net = used
            choose()
            return net(features)
        """,
    "a class's names are not its methods'": """
        net = used
        class Model:
            net = unused
            def __call__(self, features):
                return net(features)
        model_fn = Model()
        """,
    "a default is evaluated where the function is defined": """
        net = used
        def model_fn(features, net=net):
            return net(features)
        net = unused
        """,
    "a global list that a function fills": """
        NETS = []
        def register():
            NETS.append(used)
        def model_fn(features):
            return [net(features) for net in NETS]
        """,
    "an attribute set in a method's inner function": """
        class Model:
            def __init__(self):
                def choose():
                    self.net = used
                choose()
            def __call__(self, features):
                return self.net(features)
        model_fn = Model()
        """,
    "an inherited constructor": """
        class Base:
            def __init__(self, net):
                self.net = net
        class Model(Base):
            def __call__(self, features):
                return self.net(features)
        Base(unused)
        model_fn = Model(used)
        """,
    "a second instance of one class": """
        class Block:
            def __init__(self, net):
                self.net = net
            def __call__(self, x):
                return self.net(x)
        def model_fn(features):
            return Block(abs)(features), Block(used)(features)
        """,
    "a helper that is entered again while it runs": """
        def apply(net, x):
            return net(x)
        def model_fn(features):
            return apply(lambda x: apply(used, x), features)
        """,
    "a helper's twentieth call": "def apply(net, x):\n    return net(x)\n"
    + in_model_fn(*["apply(abs, features)"] * 19, "apply(used, features)"),
    "the iteration before": in_model_fn(
        "net = abs", "for _ in range(2):", "    net(features)", "    net = used"
    ),
    "two statements on a line": in_model_fn("net = unused; net = used; net(features)"),
    "a branch that a TPU always takes": in_model_fn(
        "net = unused", "if FLAGS.use_tpu:", "    net = used", "net(features)"
    ),
    "a comprehension's variable": in_model_fn(
        "net = unused", "[net(features) for _, (net, _) in [(1, (used, unused))]]"
    ),
    "walrus": in_model_fn("net = unused", "net = None", "(net := used) and net(features)"),
    "except": in_model_fn(
        "net = unused", "try: used(features)", "except Error as net: net(features)"
    ),
    "with": in_model_fn("net = unused", "with used(features) as net: net(features)"),
    "after a starred target": in_model_fn("*_, net = abs, abs, used", "net(features)"),
    "a value made in init_scope": in_model_fn("with tf.init_scope(): net = used", "net(features)"),
    "a comprehension's condition": in_model_fn("return [x for x in features if used(x)]"),
    "a conditional's test": in_model_fn("return 1 if used(features) else 2"),
    "a set": in_model_fn("return {used(features)}"),
    "yield": in_model_fn("yield used(features)"),
    "a local alias of a global import": in_model_fn(
        "ops = tf", "ops.cond(features, lambda: used(features), tf.no_op)"
    ),
    "a comparison with one TPU's name": in_model_fn(
        'if FLAGS.tpu != "local":', "    used(features)"
    ),
    "a flag that is named for the opposite": in_model_fn(
        "if not FLAGS.do_not_use_tpu:", "    used(features)"
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_only_the_used_function_is_on_the_device(name):
    check(program(PROGRAMS[name]), "tpu-py-func")


@pytest.mark.parametrize(
    "code",
    [
        "@(\n    tf.function\n)\ndef model_fn(features):\n    return used(features)",
        "def model_fn(features):\n    return used(features) \\\n\n",
        "class A:\n\t@staticmethod\n\tdef f(x): return used(x)\n\tf = f\nmodel_fn = A.f",
        'class A:\n  def f(self, x):\n    """a\nb"""\n    return used(x)\nmodel_fn = A().f',
        "\fdef model_fn(features): 'é'; return used(features)",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_unusual_layouts(code, line_end):
    findings = migrate(program(code).replace("\n", line_end), select=("tpu",))[1]
    assert [(finding.line, finding.rule) for finding in findings] == [(3, "tpu-py-func")]


def test_summaries_give_the_same_answer_each_time(monkeypatch):
    answers = []

    def conclude_twice(project, versions, summaries):
        sent = pickle.loads(pickle.dumps(summaries))
        answers.extend(PLACEMENT.conclude(project, versions, sent) for _ in range(2))
        return answers[-1]

    monkeypatch.setattr(context, "PLACEMENT", replace(PLACEMENT, conclude=conclude_twice))
    findings = migrate(program(PROGRAMS["a second instance of one class"]), select=("tpu",))[1]
    assert [finding.line for finding in findings] == [3]
    assert answers[0] == answers[1]
