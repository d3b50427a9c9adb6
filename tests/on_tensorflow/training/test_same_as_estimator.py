"""The trainer against what Estimator did on TensorFlow 1.15 (scripts/record_training.py)."""

import json
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.keras
NAMES = list(
    json.loads((Path(__file__).parents[2] / "recorded/training/scenarios.json").read_text())
)


@pytest.mark.parametrize("name", NAMES)
def test_scenario(name, api, scenarios, on_tf1, assert_same, tmp_path):
    assert_same(scenarios.SCENARIOS[name](api, str(tmp_path)), on_tf1[name])


def test_every_scenario_was_recorded(scenarios):
    assert list(scenarios.SCENARIOS) == NAMES


@pytest.mark.parametrize("name", ["ten_steps", "ten_recurrent_steps", "host_call"])
def test_under_xla(name, api, scenarios, on_tf1, assert_same, tmp_path):
    assert_same(scenarios.SCENARIOS[name](api, str(tmp_path), jit_compile=True), on_tf1[name])


def test_xla_really_compiles_the_step(api, scenarios, tmp_path):
    import tensorflow.compat.v1 as tf

    def in_python(loss, **_):
        return {"loss": tf.reshape(tf.py_func(lambda x: x, [loss], tf.float32), [])}

    model_fn = scenarios.classifier(api, in_python)
    scenarios.tpu_model(api, model_fn, str(tmp_path)).train(scenarios.rows, steps=1)
    model = scenarios.tpu_model(api, model_fn, str(tmp_path), jit_compile=True)
    with pytest.raises(tf.errors.InvalidArgumentError, match="PyFunc"):
        model.train(scenarios.rows, steps=1)


@pytest.mark.parametrize("steps_per_execution", [1, 5, 7])
def test_steps_per_execution_changes_nothing(
    steps_per_execution, api, scenarios, on_tf1, assert_same, tmp_path
):
    import tf_keras

    executions = []
    count = tf_keras.callbacks.LambdaCallback(on_train_batch_end=lambda n, _: executions.append(n))
    model = scenarios.tpu_model(api, scenarios.recurrent(api), str(tmp_path), steps_per_execution)
    model.train(scenarios.rows, steps=10, callbacks=[count])
    assert executions == {1: list(range(10)), 5: [4, 9], 7: [6, 9]}[steps_per_execution]
    assert_same(scenarios.weights(model), on_tf1["ten_recurrent_steps"])


def test_resumes_a_checkpoint_of_tensorflow_1(
    api, scenarios, recordings, on_tf1, assert_same, tmp_path
):
    folder = shutil.copytree(recordings, tmp_path / "model")
    model = scenarios.tpu_model(api, scenarios.classifier(api), str(folder))
    model.train(scenarios.rows, max_steps=11)
    # That scenario, too, stopped at step 7 and went on to 11.
    assert_same(scenarios.weights(model), on_tf1["checkpoints_and_listeners"][-1])
