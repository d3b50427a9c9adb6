"""Each replacement gives the values and variable names that contrib gave on TensorFlow 1.15."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

OBSERVE = Path(__file__).parent / "programs" / "contrib" / "observe.py"
RECORDED = Path(__file__).parent.parent / "recorded" / "contrib"
FAMILIES = [
    pytest.param(path.stem, marks=[pytest.mark.estimator] if path.stem == "estimator" else [])
    for path in sorted(RECORDED.glob("*.json"))
]


def differences(expected, found, where):
    if isinstance(found, dict) and "crashed" in found:
        yield f"{where}: {found['crashed']}"
    elif isinstance(expected, dict) and isinstance(found, dict) and set(expected) == set(found):
        for key in expected:
            yield from differences(expected[key], found[key], f"{where}/{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{where}/{index}")
    elif found != (
        pytest.approx(expected, rel=1e-5, abs=1e-5) if isinstance(expected, float) else expected
    ):
        yield f"{where}: 1.15 gave {expected!r}, not {found!r}"


@pytest.mark.parametrize("family", FAMILIES)
def test_same_as_on_tensorflow_1(family, tmp_path):
    output = tmp_path / "observed.json"
    subprocess.run([sys.executable, OBSERVE, family, output], check=True)
    expected = json.loads((RECORDED / f"{family}.json").read_text())
    found = list(differences(expected, json.loads(output.read_text()), family))
    assert not found, "\n".join(found)
