"""Migrated programs, run on this TensorFlow, print what they printed on 1.15."""

import re
import shutil
from pathlib import Path

import pytest

from tests.helpers import migrate_in_place, run_python

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "tests" / "golden"
DECIMAL = re.compile(r"-?\d+\.\d+")


@pytest.fixture(autouse=True)
def leave_the_choice_of_keras_to_the_program(monkeypatch):
    monkeypatch.delenv("TF_USE_LEGACY_KERAS", raising=False)


def run_and_compare(case, folder):
    printed = run_python(next(folder.rglob("main.py")), cwd=folder).splitlines()
    recorded = (GOLDEN / case / "printed.txt").read_text().splitlines()
    actual, expected = "\n".join(printed[-len(recorded) :]), "\n".join(recorded)
    assert DECIMAL.split(actual) == DECIMAL.split(expected)
    numbers = [[float(number) for number in DECIMAL.findall(text)] for text in (actual, expected)]
    assert numbers[0] == pytest.approx(numbers[1], abs=1.5e-4)  # they print four decimals


@pytest.mark.parametrize("case", sorted(path.parent.name for path in GOLDEN.glob("*/input")))
def test_same_output(case, target, tmp_path, released_package):
    shutil.copytree(GOLDEN / case / "input", tmp_path, dirs_exist_ok=True)
    if (GOLDEN / case / "packages.txt").exists():
        released_package((GOLDEN / case / "packages.txt").read_text().strip(), tmp_path)
    migrate_in_place(tmp_path, target=target)
    run_and_compare(case, tmp_path)


@pytest.mark.keras
@pytest.mark.parametrize("case", ["nested_project", "resume_and_predict", "slim_package"])
def test_by_way_of_the_estimator_target(case, tmp_path):
    shutil.copytree(GOLDEN / case / "input", tmp_path, dirs_exist_ok=True)
    migrate_in_place(tmp_path, target="estimator")
    migrate_in_place(tmp_path, target="keras")
    run_and_compare(case, tmp_path)


@pytest.mark.estimator
def test_berts_own_tests(tmp_path, released_package):
    released_package("bert-tensorflow==1.0.1", tmp_path)
    migrate_in_place(tmp_path)
    modules = [f"bert.{name}_test" for name in ("modeling", "optimization", "tokenization")]
    assert "OK" in run_python("-c", RUN_TESTS, *modules, cwd=tmp_path)


RUN_TESTS = """
import sys, unittest
unittest.main(None, testRunner=unittest.TextTestRunner(sys.stdout))
"""
