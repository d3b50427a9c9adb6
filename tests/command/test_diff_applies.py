"""The piped diff, applied by git, gives the tree that --in-place gives."""

import os
import shutil
import subprocess

import pytest

from tests.command.harness import COMMAND, FIXABLE, NEEDS_SUPPORT, git, run
from tests.helpers import read_tree

AWKWARD = {
    "train.py": NEEDS_SUPPORT,
    "crlf.py": FIXABLE.replace("\n", "\r\n"),
    "lone_cr.py": FIXABLE.replace("\n", "\r"),
    "no_final_newline.py": FIXABLE.rstrip(),
    "with space/a b.py": NEEDS_SUPPORT,
    'quote"tab\tnaïve.py': FIXABLE,
    "latin1.py": f"# coding: latin-1\n# é\n{FIXABLE}".encode("latin-1"),
    "bom.py": FIXABLE.encode("utf-8-sig"),
    "sub/same_name_as_its_parent.py": FIXABLE,
    "shim.py": "import tensorflow as tf\n\nprint(tf.contrib.tpu)\n",
    "requirements.txt": "tensorflow==1.15",
}


def written_in_place(folder, path):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    run(copy / path, "--in-place")
    tree = read_tree(copy)
    assert any("tpu_support/" in name for name in tree)
    return tree


@pytest.mark.parametrize(
    ("made_in", "path", "applied_in"),
    [
        (".", ".", "."),
        (".", "sub", "."),
        ("sub", ".", "sub"),
        ("sub", ".", "."),
        ("..", "project", ".."),
    ],
)
def test_git_apply(project, made_in, path, applied_in):
    folder = project({f"sub/{name}": content for name, content in AWKWARD.items()})
    git("init")
    os.chmod("sub/train.py", 0o755)
    expected = written_in_place(folder, os.path.relpath(os.path.join(made_in, path)))
    diff = subprocess.run([*COMMAND, path], cwd=made_in, capture_output=True).stdout
    git("apply", cwd=applied_in, input=diff)
    assert read_tree(folder) == expected
    assert os.access("sub/train.py", os.X_OK)


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "-p1", "--binary"]])
def test_outside_a_repository(project, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    folder = project(AWKWARD)
    expected = written_in_place(folder, ".")
    subprocess.run(tool, input=run(".").stdout_bytes, check=True, capture_output=True)
    assert read_tree(folder) == expected


def test_it_says_where_to_apply_a_diff_that_leaves_the_current_folder(project, monkeypatch):
    folder = project({"a/train.py": NEEDS_SUPPORT, "b/other.py": ""})
    git("init")
    expected = written_in_place(folder, "a")
    monkeypatch.chdir("b")
    done = run("../a")
    assert f"Apply this diff in {folder}," in done.stderr
    git("apply", cwd=folder, input=done.stdout_bytes)
    assert read_tree(folder) == expected
