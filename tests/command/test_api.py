from pathlib import Path

import pytest

import tpumigrate
from tests.command.harness import FIXABLE, NEEDS_SUPPORT
from tests.helpers import read_tree, run_python
from tpumigrate import Settings, SettingsError, migrate_code, migrate_tree


def test_a_string():
    migrated = migrate_code(FIXABLE, Settings(select=("compat-v1",)))
    assert migrated.code == FIXABLE.replace("tensorflow", "tensorflow.compat.v1")
    assert [(f.rule, f.line, f.status) for f in migrated.findings] == [("compat-v1", 1, "fixed")]


def test_a_string_that_cannot_be_parsed_comes_back():
    migrated = migrate_code("def (:\n")
    assert (migrated.code, [f.rule for f in migrated.findings]) == ("def (:\n", ["file-error"])


def test_a_tree_is_written_only_when_asked(project):
    folder = project({"a.py": NEEDS_SUPPORT})
    migration = migrate_tree(".")
    assert read_tree(folder) == {"a.py": NEEDS_SUPPORT.encode()}
    tpumigrate.write(migration)
    assert "tpu_support/hparams.py" in read_tree(folder)
    assert migrate_tree(folder).changes == []


def test_a_later_edit_is_not_overwritten(project):
    project({"a.py": FIXABLE})
    migration = migrate_tree("a.py")
    Path("a.py").write_text("edited = True\n")
    with pytest.raises(OSError, match="changed since"):
        tpumigrate.write(migration)


def test_settings_replace_the_configuration(project):
    project({"pyproject.toml": '[tool.tpumigrate]\ntarget = "keras"\n'})
    assert migrate_tree(".").target == "keras"
    assert migrate_tree(".", Settings()).target == "estimator"


def test_mistakes_raise(project):
    with pytest.raises(FileNotFoundError):
        migrate_tree("missing")
    with pytest.raises(SettingsError, match="`target` must be"):
        migrate_code("", Settings(target="jax"))
    with pytest.raises(SettingsError, match="`select` must be a list"):
        migrate_tree(".", Settings(select="tpu"))


def test_starting_up_imports_nothing_heavy(tmp_path):
    code = "import sys, tpumigrate.cli; print(*sys.modules)"
    loaded = set(run_python("-c", code, cwd=tmp_path).split())
    assert "click" in loaded
    assert not loaded & {"libcst", "jinja2", "pygments", "tensorflow"}
