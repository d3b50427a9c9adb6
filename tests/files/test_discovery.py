from tests.helpers import migrate_in_place, write_tree
from tpumigrate.engine.support.bundle import text_of

TF1 = "import tensorflow as tf\ntf.Session()\n"


def changed(root, *paths, **settings):
    migration = migrate_in_place(*(paths or [root]), **settings)
    return [change.path.relative_to(root).as_posix() for change in migration.changes]


def test_what_a_walk_skips(tmp_path):
    skipped = [".git/a.py", "venv/a.py", "env/a.py", "out/a.py", "sub/gen_a.py", "notes.txt"]
    files = dict.fromkeys([*skipped, "a.py", "sub/gen_kept.py", "sub/out.py"], TF1) | {
        "env/pyvenv.cfg": "",
        ".gitignore": "out/\ngen_*.py\n",
        "sub/.gitignore": "!gen_kept.py\n",
        "bin/train": f"#!/usr/bin/env python\n{TF1}",
        "bin/other": "#!/bin/sh\necho (\n",
    }
    assert changed(write_tree(tmp_path, files)) == [
        "a.py",
        "bin/train",
        "sub/gen_kept.py",
        "sub/out.py",
    ]


def test_a_named_path_is_migrated_even_if_ignored(tmp_path):
    write_tree(
        tmp_path, {"setup.py": "", ".gitignore": "out\n*.gen.py", "out/a.py": TF1, "b.gen.py": TF1}
    )
    assert changed(tmp_path, tmp_path / "out", tmp_path / "b.gen.py") == ["b.gen.py", "out/a.py"]


def test_support_code_is_never_migrated(tmp_path):
    init = text_of("__init__.py", "estimator")
    files = {"setup.py": "", "tpu_support/__init__.py": init, "tpu_support/training/a.py": TF1}
    write_tree(tmp_path, files)
    assert changed(tmp_path, tmp_path, tmp_path / "tpu_support/training/a.py") == [
        "tpu_support/_record.py"
    ]


def test_a_walk_takes_a_package_that_is_named_like_build_output(tmp_path):
    write_tree(tmp_path, {"dist/__init__.py": "", "dist/a.py": TF1, "other/dist/a.py": TF1})
    assert changed(tmp_path) == ["dist/a.py"]


def test_exclude(tmp_path):
    write_tree(tmp_path, dict.fromkeys(["a.py", "a_test.py", "x/old/b.py", "x/c.py"], TF1))
    assert changed(tmp_path, exclude=("old", "*_test.py", "x/c.py")) == ["a.py"]


def test_links_are_never_followed(tmp_path):
    outside = write_tree(tmp_path / "outside", {"a.py": TF1})
    tree = write_tree(tmp_path / "tree", {"real.py": TF1})
    links = {"out.py": outside / "a.py", "folder": outside, "loop": tree, "in.py": tree / "real.py"}
    for name, destination in links.items():
        (tree / name).symlink_to(destination)
    (tree / "self.py").symlink_to(tree / "self.py")
    migration = migrate_in_place(tree)
    assert [change.path.name for change in migration.changes] == ["real.py"]
    noted = [f.path.rpartition("/")[2] for f in migration.findings if f.rule == "symbolic-link"]
    assert noted == ["folder", "out.py"]
    assert migrate_in_place(tree / "out.py").changes == []
    assert (outside / "a.py").read_text() == TF1
    assert (tree / "in.py").is_symlink()


def test_many_processes_give_the_same_result(tmp_path):
    results = []
    for jobs in (1, 2):
        folder = write_tree(tmp_path / str(jobs), {f"m{n}.py": TF1 + "#" * n for n in range(30)})
        results.append([change.new for change in migrate_in_place(folder, jobs=jobs).changes])
    assert results[0] == results[1] != []
