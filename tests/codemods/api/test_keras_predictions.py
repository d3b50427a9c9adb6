import pytest

from tests.helpers import check_noop, check_transformed, findings_for

HEAD = "from tensorflow.keras import Sequential, layers\nmodel = Sequential([layers.Dense(4)])\n"
ALONE = {"select": ["keras-predict"]}


@pytest.mark.parametrize(
    ("added", "before", "after"),
    [
        ("", "model.predict_proba(x)", "model.predict(x)"),
        ("", "model.predict_classes(x, 8)[0]", "model.predict(x, 8).argmax(axis=-1)[0]"),
        (
            "model.add(layers.Dense(1))\nmodel.add(layers.Activation('sigmoid'))\n",
            "model.predict_classes(x)",
            '(model.predict(x) > 0.5).astype("int32")',
        ),
    ],
)
def test_replaced(added, before, after):
    check_transformed(f"{HEAD}{added}{before}\n", f"{HEAD}{added}{after}\n", **ALONE)


@pytest.mark.parametrize(
    "change",
    [
        "model.add(layers.Dense(classes))",
        "if binary: model.add(layers.Dense(1))",
        "model.add(layers.Reshape((4, 1)))",
        "add_head(model)",
        "model = load()",
    ],
)
def test_reported_if_the_last_layer_is_unknown(change):
    code = f"{HEAD}{change}\nmodel.predict_classes(x)\n"
    assert findings_for("keras-predict", code) == [(4, "manual")]


def test_scikit_learn():
    assert check_noop(f"{HEAD}forest.predict_proba(x)\n", **ALONE) == []
