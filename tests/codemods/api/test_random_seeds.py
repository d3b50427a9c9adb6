import pytest

from tests.helpers import findings_for


@pytest.mark.parametrize(
    ("code", "noted"),
    [
        ("tf.set_random_seed(1)", True),
        ("tf.estimator.RunConfig(tf_random_seed=1)", True),
        ("d.shuffle(9, seed=1).repeat()", True),
        ("d = d.shuffle(9, 1); d = d.repeat()", True),
        ("d.repeat().shuffle(9, seed=1)", False),
        ("d.shuffle(9).repeat()", False),
        ("tf.random_normal([], seed=1)", False),
    ],
)
def test_seeds(code, noted):
    found = findings_for("random-seed", f"import tensorflow as tf\n{code}\n", source="tf1")
    assert found == [(2, "note")] * noted
