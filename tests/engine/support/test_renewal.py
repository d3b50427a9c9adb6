"""Later runs renew the support package, and never lose an edit."""

import shutil
from pathlib import Path

import pytest

from tests.command.harness import git
from tests.engine.support.projects import (
    FIND_PACKAGES,
    HPARAMS,
    MIGRATED,
    USE,
    append,
    copies,
    migrate,
    migrated,
    reported,
    rewrite_history,
)
from tests.helpers import read_tree, run_python, write_tree
from tpumigrate.config.settings import Settings
from tpumigrate.engine.pipeline import migrate_paths
from tpumigrate.engine.support.bundle import every_file, text_of
from tpumigrate.files.support_files import content_hash, current_version, released_versions
from tpumigrate.files.writing import write_changes

FIRST_RELEASE = Path(__file__).parents[2] / "golden" / "first_release"
"""A project as the first release migrated it: three copies, and no record."""
OLD = {
    "hparams.py": "from . import hparams_proto\nclass HParams:\n    pass\n",
    "hparams_proto.py": "OLD = True\n",
    "unavailable.py": "OLD = True\n",
}


@pytest.fixture
def old_tree(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "old"))
    root = shutil.copytree(FIRST_RELEASE, tmp_path / "old")
    (root / ".git").mkdir()
    return root


@pytest.fixture
def old_copy(tmp_path):
    """A recorded copy in which two modules that belong together, and a third, are out of date."""
    migrated(tmp_path, {"main.py": HPARAMS + MIGRATED})
    rewrite_history(tmp_path / "tpu_support", OLD)
    return tmp_path / "tpu_support"


def run_both(root):
    return [run_python(f"{folder}/train.py", cwd=root).split()[1] for folder in ("first", "second")]


def outdated(copy, target="estimator"):
    files = read_tree(copy)
    return [f for f in files if f != "_record.py" and files[f].decode() != text_of(f, target)]


@pytest.mark.parametrize("target", ["estimator", "keras"])
def test_the_version_was_raised_with_the_support_code(target):
    hashes = {file: content_hash(text.encode()) for file, text in every_file(target).items()}
    listed = released_versions()[current_version()][target]
    assert hashes == listed, "Run scripts/support_versions.py."


def test_a_tree_of_the_first_release_becomes_one_copy(old_tree):
    assert run_both(old_tree) == ["separate", "separate"]
    findings = reported(migrate(old_tree), old_tree)
    assert copies(old_tree) == ["lib/tpu_support"]
    assert outdated(old_tree / "lib/tpu_support") == []
    assert run_both(old_tree) == ["shared", "shared"]
    assert findings.count("can be deleted: `dead_ends.py`") == 2
    for unused in old_tree.glob("[fs]*/tpu_support/dead_ends.py"):
        unused.unlink()
    assert run_both(old_tree) == ["shared", "shared"]
    again = migrate(old_tree)
    assert (again.changes, reported(again, old_tree)) == ([], "")


@pytest.mark.parametrize(
    ("folder", "remaining"), [("first", ["first", "lib"]), ("lib", ["first", "lib", "second"])]
)
def test_an_edit_in_such_a_tree_stays_in_effect_where_it_was(old_tree, folder, remaining):
    path = old_tree / folder / "tpu_support/dead_ends.py"
    edited = append(path, "print('edited')\n")
    findings = reported(migrate(old_tree), old_tree)
    assert path.read_bytes() == edited
    assert f"{folder}/tpu_support/dead_ends.py note: This has been edited, and is kept" in findings
    assert copies(old_tree) == [f"{name}/tpu_support" for name in remaining]
    assert run_python("first/train.py", cwd=old_tree) == "edited\nfirst separate\n"
    path.unlink()
    migrate(old_tree)
    assert run_both(old_tree) == ["shared", "shared"]


def test_an_old_copy_beside_a_distribution_is_merged_into_it(old_tree):
    shutil.rmtree(old_tree / "second")
    write_tree(old_tree, {"models/setup.py": FIND_PACKAGES})
    shutil.move(old_tree / "lib", old_tree / "models")
    migrate(old_tree)
    assert copies(old_tree) == ["models/lib/tpu_support"]


def test_a_write_may_stop_after_any_file(old_tree, tmp_path):
    changes = migrate_paths([old_tree], Settings(ignore=("v1-behavior",))).changes
    changes.sort(key=lambda change: change.old is not None)
    finished = shutil.copytree(old_tree, tmp_path / "finished")
    migrate(finished)
    for index, change in enumerate(changes):
        write_changes([change])
        resumed = shutil.copytree(old_tree, tmp_path / str(index))
        migrate(resumed)
        assert read_tree(resumed) == read_tree(finished)


def test_a_crlf_checkout_is_not_an_edit(old_tree):
    for path in old_tree.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "edited" not in reported(migrate(old_tree), old_tree)
    assert copies(old_tree) == ["lib/tpu_support"]
    for path in old_tree.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\r", b"").replace(b"\n", b"\r\n"))
    assert migrate(old_tree).changes == []


def test_shims_move_to_the_keras_target_and_stay_there(old_tree):
    migrate(old_tree, target="keras", select=("support-package",))
    assert outdated(old_tree / "lib/tpu_support", "keras") == []
    assert outdated(old_tree / "lib/tpu_support", "estimator") == ["contrib/hooks.py"]
    assert migrate(old_tree, select=("support-package",)).changes == []


def test_files_that_stay_on_the_estimator_target_are_told_of_keras_shims(old_tree):
    findings = reported(migrate(old_tree / "first", target="keras"), old_tree)
    assert "lib/registry.py manual: This imports a shim" in findings
    write_tree(old_tree, {"more.py": "from tensorflow.contrib import hooks\nprint(hooks)\n"})
    assert "more.py manual: This imports a shim" in reported(migrate(old_tree), old_tree)


def test_excluding_the_package_stops_renewal_but_not_new_files(tmp_path):
    migrated(tmp_path, {"main.py": MIGRATED}, exclude=("tpu_support",))
    rewrite_history(tmp_path / "tpu_support", {"unavailable.py": "OLD = True\n"})
    migration = migrated(tmp_path, {"more.py": HPARAMS}, exclude=("tpu_support",))
    assert "`--exclude` keeps `unavailable.py` out of date" in reported(migration, tmp_path)
    assert outdated(tmp_path / "tpu_support") == ["unavailable.py"]
    assert (tmp_path / "tpu_support/hparams.py").exists()


def test_a_copy_that_may_be_found_first_has_what_other_folders_import(tmp_path):
    files = {
        "a/setup.py": FIND_PACKAGES,
        "a/main.py": f"import sys\nsys.path.append('b')\n{USE}import shared\n",
        "b/setup.py": FIND_PACKAGES,
        "b/shared.py": HPARAMS,
    }
    migrated(tmp_path, files)
    assert copies(tmp_path) == ["a/tpu_support", "b/tpu_support"]
    assert (tmp_path / "a/tpu_support/hparams.py").exists()


def test_an_edited_shim_for_the_other_target_is_left_to_do(old_tree):
    append(old_tree / "lib/tpu_support/contrib/hooks.py")
    findings = reported(migrate(old_tree, target="keras", select=("support-package",)), old_tree)
    assert "lib/tpu_support/contrib/hooks.py manual: This has been edited" in findings


def test_an_excluded_copy_is_left_alone(old_tree):
    before = read_tree(old_tree)
    migrate(old_tree, exclude=("first",))
    after = read_tree(old_tree)
    assert {f: before[f] for f in before if f.startswith("first")} == {
        f: after[f] for f in after if f.startswith("first")
    }
    assert run_both(old_tree) == ["separate", "shared"]


def test_a_package_that_hides_the_users_module_is_reported(old_tree):
    write_tree(old_tree, {"first/tpu_support.py": ""})
    assert "manual: This package hides your" in reported(migrate(old_tree), old_tree)


def test_unedited_files_are_renewed(old_copy, tmp_path):
    assert "fixed: This copy is renewed" in reported(migrate(tmp_path / "main.py"), tmp_path)
    assert outdated(old_copy) == []


@pytest.mark.parametrize("file", ["hparams.py", "hparams_proto.py"])
def test_an_edited_file_holds_back_only_what_it_works_with(old_copy, tmp_path, file):
    edited = append(old_copy / file)
    findings = reported(migrate(tmp_path), tmp_path)
    assert (old_copy / file).read_bytes() == edited
    assert outdated(old_copy) == ["hparams.py", "hparams_proto.py"]
    assert f"tpu_support/{file} note: This has been edited, and is kept. It lacks what" in findings
    assert "So that versions do not mix" in findings


def test_an_edited_file_is_told_what_it_lacks(tmp_path):
    migrated(tmp_path, {"main.py": HPARAMS})
    old = text_of("hparams.py", "estimator").replace("def to_json(self", "def to_json(self, old")
    rewrite_history(tmp_path / "tpu_support", {"hparams.py": old})
    append(tmp_path / "tpu_support/hparams.py")
    assert "its `HParams.to_json` (`diff -u " in reported(migrate(tmp_path), tmp_path)


def test_an_edit_to_a_current_file_holds_nothing_back(tmp_path):
    migrated(tmp_path, {"main.py": HPARAMS})
    rewrite_history(tmp_path / "tpu_support", {"hparams_proto.py": "OLD = True\n"})
    append(tmp_path / "tpu_support/hparams.py")
    assert "It lacks no later change" in reported(migrate(tmp_path), tmp_path)
    assert outdated(tmp_path / "tpu_support") == ["hparams.py"]


def test_a_missing_file_is_not_written_beside_an_older_version(old_copy, tmp_path):
    append(old_copy / "hparams_proto.py")
    (old_copy / "hparams.py").unlink()
    assert "manual: So that versions do not mix" in reported(migrate(tmp_path), tmp_path)
    assert not (old_copy / "hparams.py").exists()


def test_a_file_that_is_held_back_needs_only_what_it_imports(tmp_path):
    migrated(tmp_path, {"main.py": HPARAMS})
    copy = tmp_path / "tpu_support"
    rewrite_history(copy, {"hparams.py": "class HParams:\n    pass\n"})
    (copy / "hparams_proto.py").unlink()
    append(copy / "hparams.py")
    findings = reported(migrate(tmp_path), tmp_path)
    assert not (copy / "hparams_proto.py").exists()
    assert findings.startswith("tpu_support/hparams.py note: This has been edited, and is kept.")
    assert "It lacks what version" in findings
    assert "manual" not in findings
    run_python("main.py", cwd=tmp_path)
    (copy / "hparams.py").unlink()
    migrate(tmp_path)
    assert (outdated(copy), (copy / "hparams_proto.py").exists()) == ([], True)


def test_a_module_that_no_longer_exists(old_copy, tmp_path):
    rewrite_history(old_copy, {"gone.py": "from . import hparams_proto\n"})
    write_tree(tmp_path, {"uses.py": "from tpu_support import gone\n"})
    assert "gone.py note: The current version no longer has" in reported(
        migrate(tmp_path), tmp_path
    )
    assert outdated(old_copy) == ["gone.py", "hparams.py", "hparams_proto.py"]
    (tmp_path / "uses.py").unlink()
    assert "no longer uses `gone.py`" in reported(migrate(tmp_path), tmp_path)
    assert outdated(old_copy) == ["gone.py"]


def test_a_file_that_the_user_added_is_kept_and_served(tmp_path):
    migrated(tmp_path, {"main.py": USE})
    migrated(tmp_path, {"tpu_support/mine.py": "from . import hparams\n"})
    assert outdated(tmp_path / "tpu_support") == ["mine.py"]
    assert (tmp_path / "tpu_support/hparams.py").exists()


@pytest.mark.parametrize("later", [{"version": 1000}, {"format": 2}])
def test_a_newer_copy_is_never_downgraded(tmp_path, later):
    migrated(tmp_path, {"main.py": MIGRATED})
    rewrite_history(tmp_path / "tpu_support", {"unavailable.py": "NEW = True\n"}, **later)
    before = read_tree(tmp_path / "tpu_support")
    findings = reported(migrated(tmp_path, {"more.py": HPARAMS}), tmp_path)
    assert read_tree(tmp_path / "tpu_support") == before
    assert "manual: This copy lacks `hparams.py`. Upgrade tpumigrate" in findings


@pytest.mark.parametrize(
    "damaged",
    [None, b"", b"<<<<<<< HEAD\n", b"\xff\0", b"FORMAT = '1'", b"FORMAT = 1\nVERSION = open('x')"],
)
def test_a_damaged_or_lost_record_is_rebuilt(tmp_path, damaged):
    migrated(tmp_path, {"main.py": HPARAMS + MIGRATED})
    append(tmp_path / "tpu_support/unavailable.py")
    before, record = read_tree(tmp_path), tmp_path / "tpu_support/_record.py"
    record.unlink() if damaged is None else record.write_bytes(damaged)
    migrate(tmp_path)
    assert read_tree(tmp_path) == before


def test_a_deleted_copy_is_written_again(tmp_path):
    migrated(tmp_path, {"a/main.py": USE, "b/main.py": USE})
    before = read_tree(tmp_path)
    run_python("a/main.py", cwd=tmp_path)
    for path in (tmp_path / "tpu_support").glob("*.py"):
        path.unlink()
    migrate(tmp_path)
    assert read_tree(tmp_path) == before


def test_a_forwarder_is_corrected_unless_it_is_edited(tmp_path):
    migrated(tmp_path, {"a/main.py": USE, "b/main.py": USE})
    edited = append(tmp_path / "b/tpu_support/__init__.py")
    (tmp_path / "deeper").mkdir()
    for folder in "ab":
        shutil.move(tmp_path / folder, tmp_path / "deeper")
    findings = reported(migrate(tmp_path), tmp_path)
    assert run_python("deeper/a/main.py", cwd=tmp_path) == "GANModel\n"
    assert (tmp_path / "deeper/b/tpu_support/__init__.py").read_bytes() == edited
    assert findings.startswith("deeper/b/tpu_support/__init__.py manual: This should forward")


def test_a_forwarder_is_followed_out_of_a_folder_that_is_migrated_alone(tmp_path):
    migrate(write_tree(tmp_path, {"a/main.py": USE, "b/main.py": USE}))
    migrate(write_tree(tmp_path / "a", {"more.py": HPARAMS}))
    assert copies(tmp_path) == ["tpu_support"]
    assert (tmp_path / "tpu_support/hparams.py").exists()


def test_links_are_not_written_through(old_copy, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "unavailable.py"
    (old_copy / "unavailable.py").rename(outside)
    (old_copy / "unavailable.py").symlink_to(outside)
    assert "Symbolic links are not written through" in reported(migrate(tmp_path), tmp_path)
    assert outdated(old_copy) == ["unavailable.py"]


def test_a_link_to_the_copy_serves_as_a_forwarder(tmp_path):
    migrated(tmp_path, {"main.py": HPARAMS})
    write_tree(tmp_path, {"a/main.py": USE})
    (tmp_path / "a/tpu_support").symlink_to("../tpu_support")
    assert reported(migrate(tmp_path), tmp_path) == ""
    assert run_python("a/main.py", cwd=tmp_path) == "GANModel\n"


def test_a_copy_that_git_ignores_is_reported_and_renewed(tmp_path):
    git("init", cwd=tmp_path)
    findings = reported(migrated(tmp_path, {"main.py": MIGRATED, ".gitignore": "tpu_*"}), tmp_path)
    assert "git ignores `tpu_support/__init__.py`" in findings
    rewrite_history(tmp_path / "tpu_support", {"unavailable.py": "OLD = True\n"})
    migrate(tmp_path)
    assert outdated(tmp_path / "tpu_support") == []


def test_a_module_that_needs_estimator_is_reported_on_the_way_to_keras(tmp_path):
    code = "from tensorflow.contrib.estimator import multi_class_head\nmulti_class_head(3)\n"
    assert reported(migrated(tmp_path, {"main.py": code}), tmp_path) == ""
    findings = reported(migrate(tmp_path, target="keras"), tmp_path)
    assert findings.startswith("main.py manual: This imports `contrib_heads`, which needs the")
    assert "Compute the loss in model_fn" in findings
