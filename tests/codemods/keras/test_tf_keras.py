import pytest

from tests.helpers import (
    check_noop,
    check_transformed,
    findings_for,
    migrate,
    migrate_in_place,
    read_tree,
    write_tree,
)

ALONE = {"target": "keras", "select": ["tf-keras"], "source": "tf1"}
SELECT = 'os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")  # before TensorFlow is imported\n'
BODY = "import tensorflow as tf\ntf.layers.dense(x, 1)\n"


@pytest.mark.parametrize(
    ("above", "added"),
    [
        ("from __future__ import division\n", f"import os\n{SELECT}"),
        ("import os\n", SELECT),
        ("import os.path\n", SELECT),
        ("os = 'linux'\n", f"import os as _os\n_{SELECT}"),
    ],
)
def test_selected_before_the_import(above, added):
    check_transformed(above + BODY, above + added + BODY, **ALONE)


@pytest.mark.parametrize(
    ("below", "left"),
    [
        ("import os\n", ""),
        ("import os, re\n", "import re\n"),
        ("import os.path\n", "import os.path\n"),
        ("import os\ndel os\nimport os\n", "del os\nimport os\n"),
        ("import os  # for sep\n", "import os  # for sep\n"),
        ("import os; x = 1\n", "import os; x = 1\n"),
        ("if x:\n    import os\n", "if x:\n    import os\n"),
    ],
)
def test_a_later_import_of_os_moves_up(below, left):
    code = "import tensorflow as tf\n{}tf.layers.dense(os.sep, 1)\n"
    check_transformed(code.format(below), f"import os\n{SELECT}{code.format(left)}", **ALONE)


def test_before_a_guarded_import():
    code = "try:\n    import tensorflow as tf\nexcept ImportError:\n    tf = None\ntf.keras.Model\n"
    check_transformed(code, f"import os\n{SELECT}{code}", **ALONE)


def test_not_where_nothing_is_built_on_keras():
    check_noop("import tensorflow as tf\ntf.add(1, 2)\n", **ALONE)


def test_tensorflow_2_needs_it_only_with_an_estimator():
    code = "import tensorflow as tf\ntf.keras.layers.Dense(1)\n"
    settings = {**ALONE, "source": "tf2"}
    check_noop(code, **settings)
    code += "tf.estimator.Estimator(f)\n"
    check_transformed(code, f"import os\n{SELECT}{code}", **settings)


def test_a_script_selects_it_before_its_first_module_loads_tensorflow(tmp_path):
    script = "import data\nimport model\nif __name__ == '__main__':\n    pass\n"
    files = {"data.py": "import tensorflow\n", "model.py": BODY, "main.py": f"import re\n{script}"}
    migrate_in_place(write_tree(tmp_path, files), **ALONE)
    tree = read_tree(tmp_path)
    assert tree["main.py"].decode() == f"import re\nimport os\n{SELECT}{script}"
    assert tree["data.py"] == b"import tensorflow\n"


def test_standalone_keras_2():
    check_transformed(
        "import tensorflow\nimport keras\n"
        "import keras.backend as K\nfrom keras.layers import Dense\n",
        "import tensorflow\nimport tf_keras as keras\nfrom tf_keras import backend as K\n"
        "from tf_keras.layers import Dense\n",
        **ALONE,
    )
    private = "import tensorflow\nfrom keras.engine import topology\n"
    assert findings_for("tf-keras", private, **ALONE) == [(2, "manual")]


def test_a_keras_only_module_follows_its_program(tmp_path):
    files = {"net.py": "import keras\n", "main.py": f"import net\n{BODY}"}
    migrate_in_place(write_tree(tmp_path, files), target="keras")
    assert read_tree(tmp_path)["net.py"] == b"import tf_keras as keras\n"


@pytest.mark.parametrize(
    "name", ["seq2seq.LuongAttention", "cudnn_rnn.CudnnCompatibleLSTMCell", "crf.crf_decode"]
)
def test_support_code_that_is_built_on_keras(name):
    result, _ = migrate(f"import tensorflow as tf\ntf.contrib.{name}(8)\n", target="keras")
    assert SELECT in result


@pytest.mark.parametrize(
    ("function", "is_selected"),
    [
        ("layers.dense", True),
        ("keras.layers.Dense", True),
        ("contrib.slim.conv2d", True),
        ("contrib.rnn.LSTMCell", True),
        ("log", False),
    ],
)
def test_layers_count_through_another_modules_tf(tmp_path, function, is_selected):
    files = {
        "common.py": "import tensorflow as tf\n",
        "model.py": f"from common import tf\ntf.{function}(1)\n",
        "main.py": "import common\nimport model\nif __name__ == '__main__':\n    pass\n",
    }
    migrate_in_place(write_tree(tmp_path, files), target="keras", source="tf1")
    for name in "main.py", "model.py":
        above_import = (tmp_path / name).read_text().partition("common")[0]
        assert ("TF_USE_LEGACY_KERAS" in above_import) == is_selected
