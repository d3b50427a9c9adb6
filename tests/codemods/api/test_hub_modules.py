from tests.helpers import findings_for

CODE = "import tensorflow as tf\nimport tensorflow_hub as hub\nhub.Module(url)\nhub.load(url)\n"


def test_a_pin_is_enough_for_the_estimator_target():
    assert findings_for("hub-module", CODE) == [(3, "note")]


def test_the_keras_target_needs_a_change():
    assert findings_for("hub-module", CODE, target="keras") == [(3, "manual")]
