from tests.helpers import check_noop, check_transformed, migrate_in_place, write_tree

CALL = "disable_v2_behavior()"
NEUTRAL = "import tensorflow as tf\n\n\ndef double(x):\n    return tf.add(x, x)\n"


def test_the_call_follows_the_imports():
    check_transformed(
        """
        import tensorflow as tf
        import numpy

        x = tf.placeholder(tf.float32)
        """,
        """
        import tensorflow.compat.v1 as tf
        import numpy

        tf.disable_v2_behavior()

        x = tf.placeholder(tf.float32)
        """,
    )


def test_it_comes_before_eager_execution_is_switched_on():
    check_transformed(
        "import tensorflow as tf; tf.enable_eager_execution()\n",
        "import tensorflow.compat.v1 as tf; tf.disable_v2_behavior(); "
        "tf.enable_eager_execution()\n",
    )


def test_a_lazy_import_stays_lazy():
    check_transformed(
        """
        def run():
        \timport tensorflow as tf
        \treturn tf.Session()""",
        """
        def run():
        \timport tensorflow.compat.v1 as tf
        \ttf.disable_v2_behavior()
        \treturn tf.Session()""",
    )


def test_an_optional_import_stays_optional():
    check_transformed(
        """
        try:
            import tensorflow as tf
        except ImportError:
            tf = None
        def run(): return tf.contrib.rnn.GRUCell(1)
        """,
        """
        try:
            import tensorflow.compat.v1 as tf
            tf.disable_v2_behavior()
        except ImportError:
            tf = None
        def run(): return tf.nn.rnn_cell.GRUCell(1)
        """,
    )


def test_no_final_newline():
    check_transformed(
        "import tensorflow as tf",
        "import tensorflow.compat.v1 as tf\n\ntf.disable_v2_behavior()",
        source="tf1",
    )


def test_an_existing_call_is_enough():
    check_noop(f"import tensorflow.compat.v1 as tf\nif __name__ == '__main__':\n    tf.{CALL}\n")


def test_it_never_reaches_a_tensorflow_2_program(tmp_path):
    files = {
        "old.py": "import tensorflow as tf\nimport shared, neutral\ntf.Session()\n",
        "new.py": "import tensorflow as tf\nimport shared, neutral\ntf.random.set_seed(0)\n",
        "shared.py": "import tensorflow as tf\nlog = tf.log\n",
        "neutral.py": NEUTRAL,
    }
    migrate_in_place(write_tree(tmp_path, files))
    texts = {name: (tmp_path / name).read_text() for name in files}
    assert [name for name in files if CALL in texts[name]] == ["old.py"]
    assert "compat.v1" in texts["shared.py"]
    assert (texts["new.py"], texts["neutral.py"]) == (files["new.py"], files["neutral.py"])


def test_no_later_import_undoes_eager_execution(tmp_path):
    files = {
        "main.py": "import tensorflow as tf\nimport early\n"
        "tf.enable_eager_execution()\nimport late\n",
        "early.py": NEUTRAL,
        "late.py": NEUTRAL,
        "user.py": "import main\nimport tensorflow as tf\n",
    }
    migrate_in_place(write_tree(tmp_path, files))
    assert [n for n in files if CALL in (tmp_path / n).read_text()] == ["main.py", "early.py"]
