"""The machine's uv is a strict one. The index may have a lenient one."""

import io
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.smoke.environments.harness import TF1, built, installed
from tpumigrate.smoke.environments import auto

LENIENT = "0.13.17"


@pytest.fixture(scope="module")
def lenient_program(released_package, tmp_path_factory):
    return str(released_package(f"uv=={LENIENT}", tmp_path_factory.mktemp("uv")) / "bin" / "uv")


@pytest.fixture
def with_lenient_uv(index, lenient_program):
    name = index.add("uv", LENIENT)
    content = io.BytesIO(index.files[name])
    script = f"#!{sys.executable} -IS\nimport os, sys\nos.execv({lenient_program!r}, sys.argv)\n"
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(f"uv-{LENIENT}.data/scripts/uv", script)
    index.files[name] = content.getvalue()


@pytest.fixture(autouse=True)
def strict_uv(machine, tmp_path):
    (tmp_path / "bin/uv").unlink()
    (tmp_path / "bin/uv").symlink_to(Path(sysconfig.get_path("scripts"), "uv"))


@pytest.fixture(autouse=True)
def sloppy_project(project, index):
    index.add("sloppy", "1.0", "2019-03-14", ["tqdm (>=4.0<5)"])
    index.add("sloppy", "1.1", "2019-11-01")
    project({"train.py": TF1, "requirements.txt": "sloppy==1.0"})


def test_a_baseline_keeps_a_release_with_sloppy_metadata(with_lenient_uv, capsys):
    packages = installed(built(auto.baseline_python))
    assert {"sloppy-1.0", "tqdm-4.55.1"} <= packages
    assert not any(name.startswith("uv-") for name in packages)
    assert "Getting uv<0.14" in capsys.readouterr().err


def test_the_machines_uv_goes_on_if_the_index_has_no_other(capsys):
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    assert "That did not work" in capsys.readouterr().err


def test_it_also_goes_on_if_the_settings_refuse_the_other(with_lenient_uv, project, capsys):
    project({"uv.toml": 'required-version = ">=0.14"'})
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    assert "That did not work" in capsys.readouterr().err


def test_a_target_is_built_as_strictly_as_pip_would(with_lenient_uv, index):
    assert "sloppy-1.1" in installed(built())
    assert "uv" not in index.asked
