import pytest

from tests.helpers import check_noop, check_transformed, migrate_in_place, read_tree, write_tree

ALONE = {"target": "keras", "select": ["graph-mode"], "source": "tf1"}
HEAD = "import tensorflow.compat.v1 as tf\n"
TRAIN = "tf.estimator.Estimator(f)\n"


def test_a_session_script_keeps_all_of_tensorflow_1():
    body = "tf.Session()\n"
    check_transformed(HEAD + body, f"{HEAD}\ntf.disable_v2_behavior()\n{body}", **ALONE)


def test_a_script_without_tensors_needs_nothing():
    check_noop(f"{HEAD}tf.logging.info(tf.gfile.Glob('*'))\n", **ALONE)


def test_graph_code_inside_functions_is_the_trainers_to_run():
    check_noop(f"{HEAD}def receiver():\n    return tf.placeholder(tf.float32)\n{TRAIN}", **ALONE)


def test_a_driver_that_builds_on_the_default_graph():
    body = f"like = tf.placeholder(tf.float32)\n{TRAIN}"
    check_transformed(HEAD + body, f"{HEAD}\ntf.disable_eager_execution()\n{body}", **ALONE)


def test_output_of_the_estimator_target_loses_the_call():
    before = f"{HEAD}\ntf.disable_v2_behavior()\n\n{TRAIN}"
    check_transformed(before, f"{HEAD}\n{TRAIN}", **ALONE)


def test_or_keeps_the_part_that_a_session_needs():
    before = f"{HEAD}tf.disable_v2_behavior()\ntf.Session()\n{TRAIN}"
    check_transformed(before, before.replace("v2_behavior", "eager_execution"), **ALONE)


def test_tensorflow_2_stays_eager():
    check_noop("import tensorflow as tf\ntf.random.normal([1]).numpy()\n", target="keras")


def test_a_library_serves_both_its_driver_and_its_test(tmp_path):
    files = {
        "model.py": f"{HEAD}def f(x):\n    return tf.get_variable('w', [])\n",
        "train.py": f"{HEAD}from model import f\n{TRAIN}",
        "model_test.py": f"{HEAD}import model\nclass Test(tf.test.TestCase): pass\n",
    }
    migrate_in_place(write_tree(tmp_path, files), **ALONE)
    changed = {name for name, text in read_tree(tmp_path).items() if b"tf.disable_" in text}
    assert changed == {"model_test.py"}


@pytest.mark.parametrize(
    "rest",
    [
        "import train, other_package\nother_package.sample()\n",
        f"import importlib\nimportlib.import_module(name)\n{TRAIN}",
        f"import sampler\n{TRAIN}",
    ],
)
def test_a_script_that_may_run_other_graph_code_stays_in_graph_mode(tmp_path, rest):
    script = f"{HEAD}tf.disable_v2_behavior()\n{rest}"
    files = {"main.py": script, "train.py": HEAD + TRAIN, "sampler.py": f"{HEAD}tf.Session()\n"}
    migrate_in_place(write_tree(tmp_path, files), target="keras", select=["graph-mode"])
    assert (tmp_path / "main.py").read_text() == script.replace("v2_behavior", "eager_execution")


@pytest.mark.parametrize("takes", ["tf", "*"])
@pytest.mark.parametrize(
    ("body", "switches"),
    [
        (TRAIN, []),
        (f"tf.Session()\n{TRAIN}", ["tf.disable_eager_execution()"]),
        ("tf.Session()\n", ["tf.disable_v2_behavior()"]),
        ("tf.placeholder(tf.float32)\n", ["tf.disable_v2_behavior()"]),
        ("class Test(tf.test.TestCase): ...\n", ["tf.disable_v2_behavior()"]),
        (f"tf.summary.FileWriter('a')\n{TRAIN}", ["tf.disable_eager_execution()"]),
    ],
)
@pytest.mark.parametrize("shared", ["", "def f(x):\n    return tf.log(x)\n"])
def test_a_tf_from_another_module_counts_too(tmp_path, takes, body, switches, shared):
    main = f"from common import {takes}\ntf.logging.info('Starting')\n{body}"
    files = {"common.py": HEAD + shared, "main.py": main}
    migrate_in_place(write_tree(tmp_path, files), target="keras", source="tf1")
    lines = (line for name in files for line in (tmp_path / name).read_text().splitlines())
    assert [line for line in lines if "disable_" in line] == switches


@pytest.mark.parametrize("head", [HEAD, "import tensorflow as tf\n"])
def test_logging_through_another_modules_tf_needs_nothing(tmp_path, head):
    files = {"common.py": head, "main.py": "from common import tf\ntf.logging.info('Starting')\n"}
    migrate_in_place(write_tree(tmp_path, files), target="keras", source="tf1")
    assert (tmp_path / "common.py").read_text() == HEAD
