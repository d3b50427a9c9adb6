import pytest

from tests.helpers import check_noop, check_transformed, findings_for

HEAD = "import tensorflow as tf\nfrom keras import optimizers\n"
ALONE = {"source": "tf1", "select": ["keras-optimizer"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("optimizers.SGD(lr=0.1, decay=1e-6)", "optimizers.legacy.SGD(lr=0.1, decay=1e-6)"),
        ("from keras.optimizers import adam", "from keras.optimizers.legacy import Adam as adam"),
    ],
)
def test_legacy_class(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n", **ALONE)


@pytest.mark.parametrize("code", ["optimizers.Adadelta()", "optimizers.SGD(0.1, 0.9, 1e-6)"])
def test_other_defaults_and_positions_are_reported(code):
    assert findings_for("keras-optimizer", f"{HEAD}{code}\n", **ALONE) == [(3, "manual")]


def test_tensorflow_2_keeps_its_optimizer():
    assert check_noop(f"{HEAD}optimizers.SGD(0.1)\n", source="tf2") == []
