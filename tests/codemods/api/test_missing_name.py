import pytest

from tests.helpers import findings_for, migrate

HEAD = "import tensorflow.compat.v1 as tf\n"


@pytest.mark.parametrize(
    "code",
    [
        "tf.mul(1, 2)",
        "tf.nn.rnn_cell.Nothing()",
        "tf.compat.v2.placeholder",
        "import tensorflow.google",
        "from tensorflow.python.nowhere import thing",
        "from tensorflow.compat.v1.train import Nothing",
        "importlib.import_module('tensorflow.contrib.slim')",
    ],
)
def test_reported(code):
    assert findings_for("missing-name", f"{HEAD}{code}\n") == [(2, "manual")]


@pytest.mark.parametrize(
    "code",
    [
        "tf.flags.FLAGS.anything",
        "tf.GraphKeys.UPDATE_OPS",
        "tf.__version__, tf.__file__",
        "tf.compat.v2.random.set_seed",
        "tf.extra = 1",
        "from tensorflow.python.util import nest",
        "from tensorflow.core.protobuf.config_pb2 import ConfigProto",
    ],
)
def test_not_reported(code):
    assert findings_for("missing-name", f"{HEAD}{code}\n") == []


def test_it_says_where_the_name_is():
    _, findings = migrate("import tensorflow as tf\ntf.placeholder\n", source="tf2")
    assert "Write `tf.compat.v1.placeholder`" in findings[0].message
