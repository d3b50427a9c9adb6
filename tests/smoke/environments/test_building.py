"""Real installs, of tiny wheels."""

import io
import json
import os
import subprocess
import textwrap
import zipfile
from pathlib import Path

import pytest

from tests.command.harness import run
from tests.smoke.environments.conftest import wheel
from tests.smoke.environments.harness import TF1, built, installed
from tests.smoke.harness import needs_namespaces
from tpumigrate.smoke.environments import auto, tools
from tpumigrate.smoke.preflight import CannotRun


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_environment_is_announced_built_and_then_reused(project, index, tmp_path, capsys):
    project({"train.py": "import tqdm, house_tools\n" + TF1})
    python = built()
    said = capsys.readouterr().err
    assert said.index("tensorflow==2.15.*, tqdm\n") < said.index("Installed 3 packages")
    assert "house-tools" not in index.asked
    script = "import os, tensorflow as tf; print(tf.VERSION, os.path.exists(tf.__cached__))"
    assert subprocess.check_output([python, "-Bc", script], text=True) == "2.15.1 True\n"

    (tmp_path / "bin/uv").unlink()
    index.asked.clear()
    assert built() == python
    assert capsys.readouterr().err == f"Target environment: {python}\n"
    assert not index.asked


def test_bytecode_is_shared_only_for_the_same_file(project, monkeypatch):
    monkeypatch.setenv("UV_LINK_MODE", "hardlink")
    project({"train.py": TF1, "requirements.txt": "tqdm<4.60"})
    first = built()
    project({"requirements.txt": "tqdm"})
    second = built()

    def compiled(python, package):
        (path,) = python.parent.parent.glob(f"lib/*/site-packages/{package}/__pycache__/*")
        return path

    assert compiled(first, "tensorflow").samefile(compiled(second, "tensorflow"))
    assert not compiled(first, "tqdm").samefile(compiled(second, "tqdm"))
    script = "import tensorflow as tf, tqdm; print(tqdm.VERSION, tf.version.__code__.co_filename)"
    shown = subprocess.check_output([second, "-Bc", script], text=True)
    assert shown.startswith(f"4.66.0 {second.parent.parent}")


@pytest.mark.parametrize(("pin", "tqdm"), [("tqdm", "4.55.1"), ("tqdm>=4.60", "4.66.0")])
def test_a_baseline_has_releases_of_its_time(project, tmp_path, pin, tqdm):
    project({"train.py": TF1, "requirements.txt": pin})
    python = built(auto.baseline_python)
    assert installed(python) == {"tensorflow-1.15.5", "protobuf-3.14.0", f"tqdm-{tqdm}"}
    call = (tmp_path / "bin/micromamba.calls").read_text()
    assert call.endswith("--override-channels --channel conda-forge python=3.7\n")


@pytest.mark.parametrize(("first_day", "expected"), [("2020-09-01", "0.9"), ("2022-01-01", "0.16")])
def test_what_a_later_pin_builds_on_tensorflow_is_of_its_time_too(
    project, index, first_day, expected
):
    index.add("models", "1.0", "2020-01-01")
    index.add("models", "2.0", "2022-06-01", ["tensorflow-hub"])
    index.add("tensorflow-hub", "0.9", first_day)
    index.add("tensorflow-hub", "0.16", "2024-01-01")
    project({"train.py": TF1, "requirements.txt": "models==2.0"})
    others = {"tensorflow-1.15.5", "protobuf-3.14.0", "models-2.0"}
    assert installed(built(auto.baseline_python)) == {*others, f"tensorflow_hub-{expected}"}


def test_a_pin_that_uv_cannot_read_gives_way_to_a_near_release(project, index, capsys):
    index.add("pandas", "0.24.2", "2019-03-14", ["tqdm (>=2011k)"])
    index.add("pandas", "0.25.3", "2019-11-01")
    index.add("pandas", "1.2.0", "2020-12-26")
    project({"train.py": TF1, "requirements.txt": "pandas==0.24.2"})
    assert "pandas-0.25.3" in installed(built(auto.baseline_python))
    assert "`pandas==0.24.2` gives way to `pandas>0.24.2,<1`" in capsys.readouterr().err


def test_an_old_source_is_built_by_a_setuptools_that_takes_it(project, index):
    index.add("setuptools", "65.7.0", "2023-01-11")
    index.add("setuptools", "68.0.0", "2023-06-19")
    name, content = wheel("old", "1.0")
    backend = f"""
        import pathlib, setuptools
        def build_wheel(folder, *_):
            assert setuptools.VERSION == "65.7.0"
            pathlib.Path(folder, {name!r}).write_bytes({content!r})
            return {name!r}
        """
    system = "requires = ['setuptools']\nbuild-backend = 'backend'\nbackend-path = ['.']"
    source = io.BytesIO()
    with zipfile.ZipFile(source, "w") as archive:
        archive.writestr("old-1.0/pyproject.toml", f"[build-system]\n{system}")
        archive.writestr("old-1.0/backend.py", textwrap.dedent(backend))
    index.files["old-1.0.zip"] = source.getvalue()
    pin = f"old @ http://{index.address}/files/old-1.0.zip"
    project({"train.py": TF1, "requirements.txt": pin})
    assert "old-1.0" in installed(built(auto.baseline_python))


def test_an_index_without_dates_still_gives_a_protobuf_that_works(project, index, capsys):
    for entry in (entry for listing in index.listings.values() for entry in listing):
        del entry["upload-time"]
    project({"train.py": TF1})
    assert "protobuf-3.19.6" in installed(built(auto.baseline_python))
    assert "later ones may be chosen" in capsys.readouterr().err


def test_none_of_the_projects_code_runs_and_its_tree_is_unchanged(project, tmp_path):
    setup = f"open({str(tmp_path / 'ran')!r}, 'w')\nsetup(install_requires=['tqdm'])\n"
    name, content = wheel("own", "1.0")
    pins = f"-e .\n./vendor\nlib @ {Path.cwd().as_uri()}/vendor\n./{name}\n"
    project({"train.py": TF1, "setup.py": setup, "vendor/setup.py": setup})
    project({"requirements.txt": pins, name: content})
    before = files_in(Path.cwd())
    assert {"own-1.0", "tqdm-4.66.0"} < installed(built())
    assert not (tmp_path / "ran").exists()
    assert files_in(Path.cwd()) == before


def test_a_private_package_is_not_taken_from_the_public_index(project, index, new_index):
    private = new_index()
    private.add("house-tools", "2.0")
    private.add("protobuf", "3.19.6")
    index.add("house-tools", "0.1", "2019-01-01")
    project({"train.py": TF1, "requirements.txt": f"--extra-index-url {private.url}\nhouse-tools"})
    assert {"house_tools-2.0", "protobuf-3.14.0"} < installed(built(auto.baseline_python))


@pytest.mark.parametrize("place", ["pip.conf", "uv.toml", "variable", "requirements", "links"])
def test_index_settings_are_followed(project, new_index, tmp_path, monkeypatch, place):
    """Each wins over the index that the other tests use."""
    own = new_index()
    name = own.add("tensorflow", "2.15.0")
    project({"train.py": TF1})
    if place == "pip.conf":
        settings = f"[global]\nindex-url = {os.environ['PIP_INDEX_URL']}\n[install]\n"
        settings += f"index_url = {own.url}\nextra-index-url =\nfind-links =\n"
        (tmp_path / "pip.conf").write_text(settings)
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        monkeypatch.delenv("PIP_INDEX_URL")
    elif place == "uv.toml":
        project({"uv.toml": f"[[index]]\nurl = '{own.url}'\ndefault = true\n"})
    elif place == "variable":
        monkeypatch.setenv("UV_DEFAULT_INDEX", own.url)
    elif place == "requirements":
        monkeypatch.setenv("UV_INDEX_URL", os.environ["PIP_INDEX_URL"])
        project({"requirements.txt": f"-i {own.url}\n"})
    else:
        project({"requirements.txt": "--no-index\n-f wheels\n", f"wheels/{name}": own.files[name]})
    assert installed(built()) == {"tensorflow-2.15.0"}


def test_credentials_are_used_and_never_shown(project, index, tmp_path, monkeypatch, capsys):
    index.login, name = "me:s3cret", index.add("own", "1.0")
    monkeypatch.setenv("TOKEN", "s3cret")
    pins = f"-i http://me:${{TOKEN}}@{index.address}/simple\n"
    pins += f"own @ http://me:s3cret@{index.address}/files/{name}\n"
    project({"train.py": TF1, "requirements.txt": pins})
    assert "own-1.0" in installed(built())
    assert not any(b"s3cret" in content for content in files_in(tmp_path / "cache").values())

    project({"requirements.txt": f"own @ http://{index.address}/${{TOKEN}}/{name}?key=s3cret\n"})
    with pytest.raises(CannotRun) as refusal:
        built()
    said = capsys.readouterr().err + str(refusal.value)
    assert "401" in said
    assert "s3cret" not in said


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://me:a/b@host/simple.", "at https://host/simple."),
        ("https://token@host/t/ab-12/conda-forge", "https://host/conda-forge"),
        ("git+https://host:443/own.git@main", "git+https://host:443/own.git@main"),
    ],
)
def test_other_forms_of_credentials(text, shown):
    assert tools.redacted(text) == shown


def test_a_missing_uv_is_named(project, tmp_path, monkeypatch):
    project({"train.py": TF1})
    (tmp_path / "bin/uv").unlink()
    monkeypatch.setattr(tools.sysconfig, "get_path", lambda _: str(tmp_path))
    with pytest.raises(CannotRun, match="get it with `pip install uv`"):
        built()


def smoke(*flags):
    flags = ("--python", "auto", "--smoke", "train.py", "--json", "-", *flags)
    result = run(".", "--in-place", *flags)
    return result, {stage["name"]: stage for stage in json.loads(result.stdout)["smoke"]["stages"]}


@needs_namespaces
def test_a_target_that_cannot_be_built_fails_the_run(project, tmp_path):
    project({"train.py": TF1, "requirements.txt": "tqdm==9\n"})
    result, stages = smoke()
    assert (result.exit_code, stages["cpu_run"]["status"]) == (1, "failed")
    assert "tqdm==9" in result.stderr.partition("Choosing releases")[2]
    assert Path("train.py").read_text() == TF1
    assert not list((tmp_path / "cache").glob("*/*/content"))


@needs_namespaces
def test_a_baseline_that_cannot_be_built_skips_parity(project, tmp_path):
    project({"train.py": TF1})
    built()
    (tmp_path / "bin/micromamba").unlink()
    result, stages = smoke("--baseline-python", "auto", "--smoke-stages", "parity")
    assert stages["parity"]["status"] == "skipped"
    assert "could not get Python 3.7; install that, or micromamba" in result.stderr
