import pytest

from tests.helpers import check_noop, check_transformed, findings_for, migrate

ALONE = {"target": "keras", "select": ["keras-driver"]}
HEAD = "import tensorflow.compat.v1 as tf\n"


def last_line(call):
    return migrate(f"{HEAD}{call}\n", target="keras")[0].splitlines()[-1]


def test_the_driver_names_its_strategy():
    check_transformed(
        """
        import tensorflow as tf

        config = tf.contrib.tpu.RunConfig(
            tpu_config=tf.contrib.tpu.TPUConfig(
                iterations_per_loop=FLAGS.loop,  # long loops are faster
                num_shards=8))
        model = tf.contrib.tpu.TPUEstimator(
            use_tpu=FLAGS.use_tpu,  # else the CPU
            model_fn=model_fn,
            config=config)
        """,
        """
        import tensorflow.compat.v1 as tf
        from tpu_support import training

        config = training.TPURunConfig(
            tpu_config=training.TPUConfig(
                steps_per_execution=FLAGS.loop,  # long loops are faster
                num_shards=8))
        model = training.TPUTrainer(
            strategy=training.tpu_strategy if FLAGS.use_tpu else training.default_strategy,  # else the CPU
            model_fn=model_fn,
            config=config)
        """,  # noqa: E501
        target="keras",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f", "f, strategy=training.tpu_strategy"),
        ("f, use_tpu=True", "f, strategy=training.tpu_strategy"),
        ("f, use_tpu=False, **more", "f, strategy=training.default_strategy, **more"),
        (
            "f, use_tpu=a if b else c",
            "f, strategy=training.tpu_strategy if (a if b else c) else training.default_strategy",
        ),
        ("f, **more", "f, **more"),
        ("f, out, config, params, False", "f, out, config, params, False"),
    ],
)
def test_use_tpu(before, after):
    assert last_line(f"tf.estimator.tpu.TPUEstimator({before})") == f"training.TPUTrainer({after})"


@pytest.mark.parametrize(
    ("before", "after"),
    [("5, num_shards=8", "steps_per_execution=5, num_shards=8"), ("5, 8", "5, 8"), ("*a", "*a")],
)
def test_loop_length_by_position(before, after):
    assert last_line(f"tf.estimator.tpu.TPUConfig({before})") == f"training.TPUConfig({after})"


def test_estimators_own_package():
    code = """
        from tensorflow_estimator.python.estimator.tpu import tpu_config
        tpu_config.TPUConfig(iterations_per_loop=3)
        """
    assert "training.TPUConfig(steps_per_execution=3)" in migrate(code, target="keras")[0]


def test_other_functions_keep_their_keywords():
    check_noop(f"{HEAD}build(use_tpu=True, iterations_per_loop=3)\n", **ALONE)


def test_says_that_model_fn_stays_graph_code():
    code = f"{HEAD}tf.estimator.Estimator(f)\n"
    assert findings_for("keras-driver", code, target="keras") == [(2, "note")]
