import pytest

from tests.codemods.tpu.programs import check, pipeline
from tests.helpers import migrate, migrate_in_place, write_tree

BATCH = 'batch(params["batch_size"], drop_remainder=True)'


def mapping(*lines, then=""):
    body = "\n    ".join(["def window(i, n=4):", *lines])
    return pipeline(f"{body}\nreturn rows.map(window){then}.{BATCH}")


@pytest.mark.parametrize(
    ("window", "arguments"),
    [
        ("series[i : i + n]", "n"),
        ("series[:, i : 8 + i]", "8, axis=1"),
        ("series[0, None, i - n : i]", "n, axis=1"),
        ("series[..., i * n : (i + 1) * n, :]", "n, axis=-2"),
        ("series[i + 1 : i + n + 2]", "n + 1"),
        ("series[i : i + 5 : 2]", "3"),
        ("series[start:end]", "n"),
    ],
)
def test_a_window_gets_its_length(window, arguments):
    code = mapping("start = 2 * i", "end = start + n", f"return {window}  # !")
    assert f"with_length({window}, {arguments})" in check(code, "tpu-dynamic-slice", "fixed")


def test_a_window_behind_partial():
    cut = "def cut(series, i, n=4):\n    return series[i : i + n]  # !"
    check(pipeline(f"return rows.map(functools.partial(cut, series)).{BATCH}", around=cut))


def test_a_window_whose_start_is_many_steps_from_the_data():
    check(mapping(*["i = tf.abs(i)"] * 20, "return series[i : i + n]  # !"), "tpu-dynamic-slice")


def test_a_random_crop_on_two_axes():
    code = mapping(
        "at = tf.random_uniform([], 0, 9, tf.int32)", "return i[at:at + 2, at:at + 3]  # !"
    )
    assert "with_length(i[at:at + 2, at:at + 3], 2), 3, axis=1)" in check(code)


@pytest.mark.parametrize(
    "code",
    [
        mapping("return series[n : n + 2], series[i], series[1:3]"),
        mapping("return [i[k : k + n] for k in range(3)]"),
        mapping("k = i.shape[0] // 2", "return i[k : k + n]"),
        mapping("return tf.reshape(series[i : i + n], [n, -1])"),
        mapping("x = series[i : i + n]", "x.set_shape([n, 99, 3])", "return x"),
        mapping("return tf.reduce_mean(series[i : i + n], axis=0)"),
        mapping("return series[i : i + n]", then=".map(lambda x: tf.ensure_shape(x, [4, 99, 3]))"),
        mapping("return series[i : i + n]").replace(".batch(", ".padded_batch("),
        mapping("return series[i : i + n]").replace("contrib.tpu.TPUEst", "estimator.Est"),
    ],
)
def test_windows_that_are_no_hazard(code):
    check(code)


def test_a_window_waits_for_unsafe_fixes():
    result, findings = migrate(mapping("return series[i : i + n]"))
    (finding,) = (f for f in findings if f.kind == "tpu")
    assert "with_length" not in result
    assert finding.status == "manual" and "--unsafe-fixes" in finding.message


def test_keras_fit_on_a_dataset_from_another_module(tmp_path):
    main = """
        import tensorflow as tf
        from data import windows
        strategy = tf.distribute.TPUStrategy()
        with strategy.scope():
            model = tf.keras.Sequential()
        model.fit(windows(8).batch(4))
        tf.keras.Sequential().fit(windows(8).batch(5))
        """
    data = """
        import tensorflow as tf
        def cut(i, series, n):
            return series[i : i + n, :]
        def windows(n):
            return tf.data.Dataset.range(9).map(lambda i: cut(i, load(), tf.constant(n)))
        """
    migrate_in_place(write_tree(tmp_path, {"main.py": main, "data.py": data}), unsafe_fixes=True)
    assert "with_length(series[i : i + n, :], n)" in (tmp_path / "data.py").read_text()
    assert ".batch(4, drop_remainder=True))" in (tmp_path / "main.py").read_text()
    assert ".batch(5))" in (tmp_path / "main.py").read_text()


@pytest.mark.parametrize(
    "body",
    [
        "return rows.repeat().batch(size).prefetch(1)  # !",
        "return rows.batch(size, False)  # !",
        "rows = rows.padded_batch(size, [4])  # !\nreturn rows.make_one_shot_iterator().get_next()",
        "return rows.apply(tf.contrib.data.map_and_batch(abs, size))  # !",
        "from tensorflow.data.experimental import map_and_batch as both\n"
        "return rows.apply(both(abs, size))  # !",
        "return rows.interleave(lambda name: read(name).batch(size), 2)  # !",
        "return tf.data.Dataset.zip((rows, rows.batch(size)))  # !",
        "return rows.batch(size).map(lambda x: tf.reshape(x, [-1, 2]))  # !",
        "def finish(data):\n    return data.batch(size)  # !\nreturn rows.apply(finish)",
    ],
)
def test_drop_remainder_is_added(body):
    code = pipeline(f'size = params["batch_size"]\n{body}')
    assert "True" in check(code, "tpu-drop-remainder", "fixed")


@pytest.mark.parametrize(
    "body",
    [
        f"return rows.batch(1000).map(parse).unbatch().{BATCH}",
        "return rows.batch(size, drop_remainder=FLAGS.use_tpu)",
        "return rows.apply(tf.contrib.data.batch_and_drop_remainder(size))",
        "return rows.batch(size).map(lambda x: tf.reshape(x, [size, 2]))",
        f"rows = rows.batch(3, True)\nif whole:\n    rows = rows.{BATCH}\nreturn rows",
        f"peek = rows.batch(3)\nreturn rows.{BATCH}",
        f"if not params['use_tpu']:\n    return rows.batch(3)\nreturn rows.{BATCH}",
    ],
)
def test_batches_that_are_no_hazard(body):
    check(pipeline(f'size = params["batch_size"]\n{body}'))


def test_evaluation_is_told_that_examples_are_dropped_and_predict_pads():
    body = 'return rows.batch(params["batch_size"])'
    check(pipeline(body, use="predict"))
    for use in ("train", "evaluate"):
        (finding,) = (f for f in migrate(pipeline(body, use))[1] if f.kind == "tpu")
        assert ("evaluation and prediction miss them" in finding.message) == (use == "evaluate")


@pytest.mark.parametrize(
    ("size", "status"),
    [("64", "fixed"), ("SIZE", "fixed"), ("32", "manual"), ("FLAGS.n", "manual")],
)
def test_a_batch_size_of_its_own(size, status):
    code = pipeline(f"return rows.batch({size}, drop_remainder=True)  # !", around="SIZE = 64")
    assert (BATCH in check(code, "tpu-batch-size", status)) == (status == "fixed")


def test_params_is_not_used_where_another_variable_has_its_name():
    code = pipeline("return [rows.batch(64, True) for params in [1]][0]  # !")
    assert BATCH not in check(code, "tpu-batch-size", "manual")
