from tests.helpers import check_transformed, migrate


def test_keras_on_a_tpu_stays_eager():
    findings = check_transformed(
        """
        import tensorflow as tf
        from tensorflow.contrib import distribute

        distribute.initialize_tpu_system(resolver)
        strategy = distribute.TPUStrategy(resolver, steps_per_run=100)
        """,
        """
        import tensorflow.compat.v1 as tf
        from tpu_support import tpu_strategies

        tpu_strategies.initialize_tpu_system(resolver)
        strategy = tpu_strategies.TPUStrategy(resolver, steps_per_run=100)
        """,
        target="keras",
    )
    assert any(f.status == "note" and "steps_per_execution" in f.message for f in findings)


def test_keras_to_tpu_model():
    check_transformed(
        """
        import tensorflow as tf

        strategy = tf.contrib.tpu.TPUDistributionStrategy(resolver)
        model = tf.contrib.tpu.keras_to_tpu_model(model, strategy=strategy)
        """,
        """
        import tensorflow.compat.v1 as tf
        from tpu_support import tpu_strategies

        strategy = tpu_strategies.TPUDistributionStrategy(resolver)
        model = tpu_strategies.keras_to_tpu_model(model, strategy=strategy)
        """,
        target="keras",
    )


def test_a_session_loop_keeps_the_graph_mode_strategy():
    code = "import tensorflow as tf\ntf.contrib.distribute.TPUStrategy(resolver)\ntf.Session()\n"
    result, _ = migrate(code, target="keras")
    assert "tf.distribute.experimental.TPUStrategy(resolver)" in result
    assert "tf.disable_v2_behavior()" in result
