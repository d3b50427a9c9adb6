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


def offer(index, lenient_program, version=LENIENT):
    name = index.add("uv", version, "2024-02-01")
    content = io.BytesIO(index.files[name])
    script = f"#!{sys.executable} -IS\nimport os, sys\nos.execv({lenient_program!r}, sys.argv)\n"
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(f"uv-{version}.data/scripts/uv", script)
    index.files[name] = content.getvalue()
    return name


@pytest.fixture
def with_lenient_uv(index, lenient_program):
    offer(index, lenient_program)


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
    assert "Getting uv==0.13.*" in capsys.readouterr().err


def test_the_machines_uv_goes_on_if_the_index_has_no_other(capsys):
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    assert "uv could not get it" in capsys.readouterr().err


def test_it_also_goes_on_if_the_settings_refuse_the_other(with_lenient_uv, project, capsys):
    project({"uv.toml": 'required-version = ">=0.14"'})
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    said = capsys.readouterr().err
    assert "could not work with these settings" in said and "does not match" in said


def test_it_says_so_if_the_package_has_no_program(index, capsys):
    index.add("uv", LENIENT, "2024-02-01")
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    assert "uv cannot be run" in capsys.readouterr().err


def test_a_target_is_built_as_strictly_as_pip_would(with_lenient_uv, index):
    assert "sloppy-1.1" in installed(built())
    assert "uv" not in index.asked


@pytest.mark.parametrize("named_by", ["UV_INDEX", "UV_EXTRA_INDEX_URL", "uv.toml"])
def test_an_extra_index_does_not_supply_it(
    index, new_index, lenient_program, project, monkeypatch, named_by
):
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    extra = new_index()
    offer(extra, lenient_program)
    if named_by == "uv.toml":
        project({"uv.toml": f'[[index]]\nurl = "{extra.url}"'})
    else:
        monkeypatch.setenv(named_by, extra.url)
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    assert "sloppy" in extra.asked
    assert "uv" not in extra.asked


def test_a_far_older_uv_is_not_taken(index, lenient_program):
    name = offer(index, lenient_program, "0.1.13")
    assert "sloppy-1.1" in installed(built(auto.baseline_python))
    assert name not in index.asked
