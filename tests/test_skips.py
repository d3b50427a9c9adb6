"""A skipped test is a failure in CI, and only there."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize(
    "source",
    [
        "@pytest.mark.skipif(True, reason='no namespaces')\ndef test_a(): pass",
        "def test_a(): pytest.skip('no namespaces')",
        "pytest.skip('no namespaces', allow_module_level=True)",
    ],
)
@pytest.mark.parametrize("ci", ["", "true"])
def test_a_skip_fails_only_in_ci(tmp_path, source, ci):
    (tmp_path / "test_a.py").write_text(f"import pytest\n{source}\n")
    (tmp_path / "test_b.py").write_text("def test_b(): assert True\n")
    environment = {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.conftest"],
        cwd=tmp_path,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode != 0) == bool(ci), done.stdout
    assert ("skipped in CI. Skipped: no namespaces" if ci else "1 skipped") in done.stdout
