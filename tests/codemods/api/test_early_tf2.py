from tests.helpers import check_noop, check_transformed

HEAD = "import tensorflow as tf\n"


def test_strategy_and_its_keyword():
    check_transformed(
        f"{HEAD}tf.distribute.experimental.TPUStrategy(r, device_assignment=d)\n",
        f"{HEAD}tf.distribute.TPUStrategy(r, experimental_device_assignment=d)\n",
        source="tf2",
    )


def test_run():
    check_transformed(f"{HEAD}self.s.experimental_run_v2(f)\n", f"{HEAD}self.s.run(f)\n")


def test_the_v1_strategy_is_another_class():
    check_noop("import tensorflow.compat.v1 as tf\ntf.distribute.experimental.TPUStrategy(r, 2)\n")


def test_code_without_tensorflow_stays():
    check_noop("thing.experimental_run_v2(f)\n")
