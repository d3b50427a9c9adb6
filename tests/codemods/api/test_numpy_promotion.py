import pytest

from tests.helpers import findings_for

HEAD = "import numpy as np\nimport tensorflow as tf\n"


@pytest.mark.parametrize(
    ("code", "noted"),
    [
        ("x = y.astype('float32'); x / np.sqrt(y.shape[0])", True),
        ("np.log(2) * np.ones(3, dtype=np.float16)", True),
        ("np.uint8(200) + 100", True),
        ("np.float32(3) / 7", True),
        ("np.uint8(200) / 255", False),
        ("np.ones(3, np.float32) / np.sqrt(variances)", False),
        ("np.float32(image) / 255", False),
        ("tf.ones(3, tf.float32) / np.sqrt(2)", False),
    ],
)
def test_noted_where_the_types_are_written(code, noted):
    found = findings_for("numpy-promotion", f"{HEAD}{code}\n", target="keras")
    assert found == [(3, "note")] * noted
