import pytest

from tests.helpers import (
    check_noop,
    check_transformed,
    findings_for,
    migrate,
    migrate_in_place,
    write_tree,
)

HEAD = "import tensorflow as tf\n"
ALONE = {"source": "tf1", "select": ["keras-path"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from keras.layers.core import Dense, Dropout", "from keras.layers import Dense, Dropout"),
        ("from keras.engine.topology import Layer as L", "from keras.layers import Layer as L"),
        ("from keras.layers.core import *", "from keras.layers import *"),
        ("import keras\nkeras.layers.core.Dense(1)", "import keras\nkeras.layers.Dense(1)"),
        (
            "import keras.layers.core\nkeras.layers.core.Dense",
            "import keras\nkeras.layers.Dense",
        ),
        (
            "from keras.utils import np_utils\nnp_utils.to_categorical(y)",
            "from keras import utils as np_utils\nnp_utils.to_categorical(y)",
        ),
        (
            "import keras.backend as K\nK.set_session(s), K.sum(x)",
            "import keras.backend as K\ntf.compat.v1.keras.backend.set_session(s), K.sum(x)",
        ),
        (
            "from keras.backend.tensorflow_backend import set_session",
            "set_session = tf.compat.v1.keras.backend.set_session",
        ),
    ],
)
def test_moved(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n", **ALONE)


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize(
    "code",
    [
        "from keras.utils import multi_gpu_model",
        "from keras.legacy import interfaces; interfaces.legacy_dense_support",
        "from keras.engine.topology import *",
    ],
)
def test_reported_once(code, target):
    findings = migrate(f"{HEAD}{code}\n", source="tf1", target=target)[1]
    assert [f.line for f in findings if f.status == "manual"] == [2]


def test_on_to_tf_keras():
    check_transformed(
        f"{HEAD}from keras.layers.core import Dense\n",
        f"{HEAD}from tf_keras.layers import Dense\n",
        source="tf1",
        target="keras",
        select=["keras-path", "tf-keras"],
    )


def test_code_that_moves_to_keras_3_is_only_reported():
    code = f"{HEAD}from keras.layers.core import Dense\n"
    assert findings_for("keras-path", code, source="tf2", target="keras") == [(2, "manual")]


def test_a_fallback_stays():
    code = "try:\n    from keras.layers import Layer\nexcept ImportError:\n"
    assert check_noop(f"{HEAD}{code}    from keras.engine import Layer\n", **ALONE) == []


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize("module", ["keras.backend", "keras.backend.tensorflow_backend"])
def test_a_session_function_gets_all_its_set_up_in_one_run(tmp_path, module, target):
    files = {
        "setup_keras.py": f"import {module} as K\ndef use(session):\n    K.set_session(session)\n",
        "main.py": "import tensorflow as tf\nimport setup_keras\nsetup_keras.use(tf.Session())\n",
    }
    migrate_in_place(write_tree(tmp_path, files), target=target)
    assert "tf.disable_v2_behavior()" in (tmp_path / "setup_keras.py").read_text()
    before_tensorflow = (tmp_path / "main.py").read_text().partition("import tensorflow")[0]
    assert ("TF_USE_LEGACY_KERAS" in before_tensorflow) == (target == "keras")
