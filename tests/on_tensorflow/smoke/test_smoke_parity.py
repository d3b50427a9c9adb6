"""A wrong migration fails parity. The baseline is the right one, on this TensorFlow."""

import sys

import pytest

from tests.smoke.harness import needs_namespaces, run_script, succeeded
from tpumigrate.smoke.parity import compare

pytestmark = needs_namespaces


def test_wrong_migrations_fail(tmp_path, migrated_programs, target):
    source = (migrated_programs(tmp_path, "linear.py") / "linear.py").read_text()

    def run(old="", new=""):
        assert old in source
        changed = source.replace(old, new)
        return succeeded(run_script(tmp_path, changed, command="main.py train", mode="parity"))

    original = run()

    epsilon = compare(original, run("1e-12", "1e-3"), sys.executable)
    assert epsilon.first_difference.startswith("at step 1 of train, the loss was")
    assert "variable gamma differs" in epsilon.first_difference
    assert (epsilon.data_differed, epsilon.tolerance) == (False, 1e-5)
    assert epsilon.losses[0].before != pytest.approx(epsilon.losses[0].after, abs=1e-5)

    name = compare(original, run('"gamma"', '"scale"'), sys.executable)
    assert name.first_difference == (
        "before the first step of train, variable gamma is missing and variable scale is new;"
        " the data was the same"
    )
    assert [loss.before for loss in name.losses] == [loss.after for loss in name.losses]
    assert {v.name for v in name.variables if not v.matches} == {"gamma", "scale"}

    if target == "estimator":  # Once is enough, and it starts faster.
        data = compare(original, run("/ 6400", "/ 6000"), sys.executable)
        assert data.first_difference.startswith("at step 1 of train, input 0 differs")
        assert data.data_differed is True
