"""The values that other tests compare with are what a real TensorFlow 1.15 gives today."""

import json
import re
import shutil
import subprocess

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.estimator  # They do not depend on the target, so once is enough.

DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?|-?\d+e[-+]\d+)")
# 1.15's hook reads global_step while it is being incremented, so it sometimes stops a step later.
RACY_CASE = "early_stopping"


def comparable(path):
    if path.suffix != ".json":
        return path.read_text()
    cases = json.loads(path.read_text())
    cases.pop(RACY_CASE, None)
    return json.dumps(cases, sort_keys=True, indent=1)


@pytest.fixture
def check_recorded(tmp_path, tensorflow_1):
    """Run a recorder in a copy of the repository, and compare the files that it writes."""

    def check(command, names, tolerance):
        for folder in ("scripts", "tests"):
            shutil.copytree(ROOT / folder, tmp_path / folder)
        for name in names:
            (tmp_path / name).unlink()
        subprocess.run([tensorflow_1, *command], cwd=tmp_path, check=True)
        for name in names:
            stored, fresh = (DECIMAL.split(comparable(top / name)) for top in (ROOT, tmp_path))
            assert fresh[::2] == stored[::2], name
            # The last digits depend on the processor.
            expected = pytest.approx([*map(float, stored[1::2])], rel=1e-5, abs=tolerance)
            assert [*map(float, fresh[1::2])] == expected, name

    return check


@pytest.mark.parametrize(
    "case", sorted(p.parent.name for p in ROOT.glob("tests/golden/*/printed.txt"))
)
def test_golden_output(case, check_recorded):
    printed = f"tests/golden/{case}/printed.txt"
    check_recorded(["scripts/record_goldens.py", case], [printed], 1.5e-4)  # four decimals


def test_contrib_values(check_recorded):
    values = [path.relative_to(ROOT) for path in ROOT.glob("tests/recorded/contrib/*.json")]
    names = "tests/recorded/contrib_names.txt"
    check_recorded(["scripts/record_contrib.py"], [names, *values], 1e-5)


def test_training_scenarios(check_recorded):
    scenarios = "tests/recorded/training/scenarios.json"
    check_recorded(["scripts/record_training.py"], [scenarios], 1e-5)
