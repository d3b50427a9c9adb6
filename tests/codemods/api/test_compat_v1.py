import pytest

from tests.helpers import check_noop, check_transformed, findings_for

ONLY = {"select": ("compat-v1",)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import tensorflow as tf", "import tensorflow.compat.v1 as tf"),
        ("import tensorflow as tf  # why", "import tensorflow.compat.v1 as tf  # why"),
        ("import os, tensorflow as tf", "import os\nimport tensorflow.compat.v1 as tf"),
        ("import os; import tensorflow as tf", "import os; import tensorflow.compat.v1 as tf"),
        ("if True: import tensorflow as tf", "if True: import tensorflow.compat.v1 as tf"),
    ],
)
def test_import_forms(before, after):
    check_transformed(f"{before}\ntf.Session()\n", f"{after}\ntf.Session()\n", **ONLY)


def test_import_without_an_alias():
    check_transformed(
        "import tensorflow\ntensorflow.Session()\n",
        "import tensorflow.compat.v1 as tensorflow\ntensorflow.Session()\n",
        **ONLY,
    )


def test_a_dotted_import_keeps_the_top_name_bound_to_tensorflow():
    check_transformed(
        "import tensorflow\nimport tensorflow.python.util.nest\n"
        "tensorflow.Session(tensorflow.int32)\n",
        "import tensorflow\nimport tensorflow.python.util.nest\n"
        "tensorflow.compat.v1.Session(tensorflow.int32)\n",
        **ONLY,
    )


def test_members_move_only_where_the_versions_differ():
    check_transformed(
        """
        from tensorflow import float32, flags, nn
        from tensorflow.keras.layers import LSTM, Dense
        nn.dropout(1, 0.5)
        LSTM(Dense(flags, float32))
        """,
        """
        from tensorflow import float32
        from tensorflow.compat.v1 import flags, nn
        from tensorflow.keras.layers import Dense
        from tensorflow.compat.v1.keras.layers import LSTM
        nn.dropout(1, 0.5)
        LSTM(Dense(flags, float32))
        """,
        **ONLY,
    )


def test_star_import():
    check_transformed(
        "from tensorflow import *\nSession()\n",
        "from tensorflow.compat.v1 import *\nSession()\n",
        **ONLY,
    )


def test_the_fallback_for_old_releases_stays():
    check_noop(
        """
        try:
            import tensorflow.compat.v1 as tf
        except ImportError:
            import tensorflow as tf
        tf.Session()
        """,
        source="tf1",
        **ONLY,
    )


def test_tensorflow_2_is_left_alone():
    assert (
        check_noop("import tensorflow as tf\ntf.random.set_seed(1)\ntf.nn.dropout(1, 0.1)\n") == []
    )


def test_strings_and_comments_are_not_code():
    check_noop('"""import tensorflow as tf"""\n# import tensorflow as tf\nx = "tf.contrib.tpu"\n')


def test_an_ambiguous_file_is_reported_not_guessed():
    code = "import tensorflow as tf\ntf.nn.dropout(x, 0.1)\n"
    check_noop(code)
    assert findings_for("unknown-version", code) == [(2, "manual")]
    assert findings_for("unknown-version", code, source="tf2") == []
    assert findings_for("compat-v1", code, source="tf1") == [(1, "fixed")]


def test_a_file_that_means_the_same_in_both_needs_nothing():
    assert (
        check_noop("import tensorflow as tf\ntf.reduce_sum(tf.nn.dropout(x, rate=0.1), 0)\n") == []
    )
