import pytest

from tests.helpers import check_noop, check_transformed, findings_for

PROGRAM = "import tensorflow as tf\nmodel.compile('sgd', 'mae', metrics=['{}'])\n{}\n"
ALONE = {"source": "tf1", "target": "keras", "select": ["keras-metric-name"]}


@pytest.mark.parametrize(
    ("given", "logged", "read"),
    [
        ("accuracy", "acc", "h = model.fit(x).history\nh['val_acc']"),
        ("accuracy", "acc", "EarlyStopping(monitor='acc')"),
        ("accuracy", "acc", "ModelCheckpoint('{epoch}-{val_acc:.2f}.h5')"),
        ("accuracy", "acc", "def on_epoch_end(self, epoch, logs): logs.get('acc')"),
        ("mae", "mean_absolute_error", "result.history['val_mean_absolute_error']"),
    ],
)
def test_compile_asks_for_the_name_that_is_read(given, logged, read):
    check_transformed(PROGRAM.format(given, read), PROGRAM.format(logged, read), **ALONE)


@pytest.mark.parametrize("read", ["result.history['accuracy']", "scores['acc']"])
def test_other_keys(read):
    assert check_noop(PROGRAM.format("accuracy", read), **ALONE) == []


@pytest.mark.parametrize(
    ("given", "read"),
    [("auc", "r.history['acc']"), ("accuracy", "r.history['acc'], r.history['accuracy']")],
)
def test_reported(given, read):
    code = PROGRAM.format(given, read)
    assert findings_for("keras-metric-name", code, **ALONE) == [(3, "manual")]


def test_not_in_tensorflow_2():
    code = PROGRAM.format("accuracy", "EarlyStopping(monitor='acc')")
    assert check_noop(code, **{**ALONE, "source": "tf2"}) == []
