import ast
from importlib.resources import files

import pytest

from tests.helpers import findings_for, migrate
from tpumigrate.names import tables
from tpumigrate.names.replacements import replacement_for


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import tensorflow as tf\ntf.estimator.EstimatorSpec", "training.StepSpec"),
        (
            "from tensorflow.compat.v1 import estimator as e\ne.tpu.RunConfig",
            "training.TPURunConfig",
        ),
        ("import tensorflow_estimator as e\ne.estimator.TrainSpec", "training.TrainSpec"),
        (
            "from tensorflow.python.estimator import estimator\n"
            "estimator._load_global_step_from_checkpoint_dir",
            "training.saved_global_step",
        ),
        (
            "import tensorflow.compat.v1 as tf\ntf.estimator.SessionRunHook",
            "tf.train.SessionRunHook",
        ),
    ],
)
def test_every_spelling_goes(code, expected):
    result, _ = migrate(f"{code}\n", target="keras")
    assert result.splitlines()[-1] == expected
    assert "estimator" not in result


def test_canned_estimators_are_reported():
    code = "import tensorflow as tf\nmodel = tf.estimator.DNNClassifier([3], columns)\n"
    assert findings_for("estimator-api", code, target="keras") == [(2, "manual")]


def test_no_table_leads_into_estimator():
    for name in tables.load("contrib") | tables.load("private"):
        replacement = replacement_for(name, "keras")
        assert replacement or "estimator" not in name, name
        to = (replacement and replacement.to) or ""
        assert not to.startswith(("tensorflow_estimator", "tf:estimator")), name


def test_the_trainer_exports_what_the_table_names():
    source = (files("tpumigrate.templates") / "support/training/__init__.py").read_text()
    exported = ast.literal_eval(ast.parse(source).body[-1].value)
    targets = {entry.get("to", "") for entry in tables.load("estimator").values()}
    named = {to.partition(":")[2] for to in targets if to.startswith("tpu_support.training:")}
    assert named
    assert named <= set(exported)
