"""Each TensorFlow 1 program fails as if on a TPU until it is fixed, and keeps its numbers."""

import json
from pathlib import Path

import pytest

from tests.helpers import migrate_in_place, run_python, write_tree
from tpumigrate.codemods import all_rules

RUNNER = Path(__file__).parent / "programs" / "run_models.py"
PROGRAM = """\
import tempfile
import tensorflow as tf

TENSORS, VALUES = [], []


def on_host(step, loss, rows, **more):
    assert more.get("times", 1) in range(3)  # still a Python number
    TENSORS.extend([step, loss, rows])
    keep = lambda *values: VALUES.append([value.tolist() for value in values]) or True
    return [tf.py_func(keep, [loss, rows], tf.bool)]


def named(**tensors):
    return on_host, tensors


def input_fn(params):
    series = tf.reshape(tf.range(40.0) / 40.0, [2, 20])
    rows = tf.data.Dataset.range(16).repeat().map(lambda i: {row})
    return rows.batch({batch})


def model_fn(features, mode, params):
    step = tf.train.get_global_step()
    w = {variable}
    loss = tf.reduce_mean(tf.square(w * {features} - 1.0))
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    {wrap}
    train_op = {update}
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op, host_call={host})


def build(on_tpu):
    config = tf.contrib.tpu.RunConfig(model_dir=tempfile.mkdtemp(){config})
    return tf.contrib.tpu.TPUEstimator(model_fn, config=config, use_tpu=on_tpu, train_batch_size=8)


def train(model):
    model.train(input_fn, steps=2)


if __name__ == "__main__":
    train(build(True))
"""
SOUND = {
    "row": "series[:, i]",
    "batch": 'params["batch_size"], drop_remainder=True',
    "variable": 'tf.get_variable("w", [], initializer=tf.constant_initializer(0.5))',
    "features": "features",
    "wrap": 'if params["use_tpu"]: optimizer = tf.contrib.tpu.CrossShardOptimizer(optimizer)',
    "update": "optimizer.minimize(loss, step)",
    "host": "None",
    "config": "",
}
COUNT = "tf.reduce_sum(tf.ones_like(features[:, 0], tf.int32))"
CASES = {
    "scalars_inline": ("tpu-host-call-scalar", {"host": f"(on_host, [step, loss, {COUNT}])"}),
    "scalars_by_helper": (
        "tpu-host-call-scalar",
        {"host": "named(step=step, loss=loss, rows=tf.reduce_max(features))"},
    ),
    "python_number": (
        "tpu-host-call-scalar",
        {"host": "named(step=step, loss=loss, rows=loss, times=2)"},
    ),
    "lone_minimize": ("tpu-cross-shard", {"wrap": ""}),
    "lone_gradients": (
        "tpu-cross-shard",
        {"wrap": "", "update": "optimizer.apply_gradients(zip(tf.gradients(loss, w), [w]), step)"},
    ),
    "reference": (
        "tpu-ref-variable",
        {"variable": 'tf.Variable(0.5, name="w", use_resource=False)'},
    ),
    "initial_tensor": (
        "tpu-variable-initializer",
        {"variable": 'tf.get_variable("w", initializer=tf.ones([]) / 2)'},
    ),
    "window": ("tpu-dynamic-slice", {"row": "series[:, i : i + 4]"}),
    "remainder": ("tpu-drop-remainder", {"batch": 'params["batch_size"]'}),
    "own_size": (
        "tpu-batch-size",
        {
            "batch": "8, drop_remainder=True",
            "features": 'tf.reshape(features, [params["batch_size"], 2])',
            "config": ", tpu_config=tf.contrib.tpu.TPUConfig(per_host_input_for_training="
            "tf.contrib.tpu.InputPipelineConfig.PER_HOST_V2)",
        },
    ),
    "growing": (
        "tpu-growing-loop",
        {
            "features": "tf.while_loop(lambda i, v: i < 3, "
            "lambda i, v: (i + 1, tf.concat([v, features * w], 1)), [0, features], "
            "[tf.TensorShape([]), tf.TensorShape([None, None])])[1]"
        },
    ),
}
# The others fail only in TPUEstimator's own graph, only in XLA, or in no words of their own.
FAIL_ON_REPLICAS = ["scalars_inline", "scalars_by_helper", "lone_minimize", "lone_gradients"]
FAIL_IN_ESTIMATOR = [name for name in CASES if name not in ("own_size", "growing", "python_number")]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, target):
    """Without the TPU rules, and with them."""
    names = CASES if target == "estimator" else [*FAIL_ON_REPLICAS, "window", "growing"]
    files = {f"{name}.py": PROGRAM.format(**SOUND | CASES[name][1]) for name in names}
    folder = write_tree(tmp_path_factory.mktemp("models"), files)
    results = []
    for settings in ({"ignore": ("tpu",)}, {"unsafe_fixes": True}):
        migration = migrate_in_place(folder, target=target, **settings)
        results.append(json.loads(run_python(RUNNER, folder, cwd=folder)))
    fixed = {(Path(f.path).stem, f.rule) for f in migration.findings if f.kind == "tpu"}
    assert fixed == {(name, CASES[name][0]) for name in names}
    return results


def test_each_fails_with_an_error_that_its_rule_lists(outcomes, target):
    for name in FAIL_IN_ESTIMATOR if target == "estimator" else FAIL_ON_REPLICAS:
        error = outcomes[0][name]["tpu"].get("error", "")
        assert any(part in error for part in all_rules()[CASES[name][0]].errors), (name, error)


@pytest.mark.estimator
def test_a_size_of_its_own_gives_each_core_the_whole_batch(outcomes):
    assert "Cannot reshape a tensor with 16 elements" in outcomes[0]["own_size"]["tpu"]["error"]


def test_none_fails_once_fixed(outcomes):
    assert {
        name: got["tpu"]["error"] for name, got in outcomes[1].items() if "error" in got["tpu"]
    } == {}


def test_the_cpu_computes_and_receives_the_same(outcomes):
    before, after = outcomes
    for name in after:
        assert before[name]["cpu"]["w"] != 0.5
        assert after[name]["cpu"]["w"] == pytest.approx(before[name]["cpu"]["w"]), name
        assert after[name]["cpu"]["received"] == before[name]["cpu"]["received"], name


@pytest.mark.estimator
def test_the_host_combines_different_values_from_four_cores(outcomes):
    assert outcomes[1]["scalars_inline"]["tpu"]["received"] == [7, 2.5, 10]
    assert outcomes[1]["scalars_by_helper"]["tpu"]["received"] == [7, 2.5, 4]


@pytest.mark.estimator
@pytest.mark.parametrize("name", ["lone_minimize", "lone_gradients"])
def test_identical_cores_take_the_step_of_one(outcomes, name):
    """A sum would be four times the step."""
    got = outcomes[1][name]
    assert got["identical cores"]["w"] == pytest.approx(got["cpu"]["w"])


@pytest.mark.keras
def test_two_replicas_with_half_the_batch_each_match_one_with_all_of_it(outcomes):
    for name, got in outcomes[1].items():
        assert got["tpu"]["w"] == pytest.approx(got["cpu"]["w"]), name
        for on_two, on_one in zip(got["tpu"]["received"], got["cpu"]["received"], strict=True):
            assert on_two == pytest.approx(on_one), name
