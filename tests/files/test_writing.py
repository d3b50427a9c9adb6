import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import read_tree, write_tree
from tpumigrate.files.change import Change
from tpumigrate.files.writing import WriteError, write_changes


@pytest.fixture
def changes(tmp_path):
    write_tree(tmp_path, {"a.py": "old", "b.py": "old"})
    edits = [Change(tmp_path / name, b"old", b"new") for name in ("a.py", "b.py")]
    return [*edits, Change(tmp_path / "support" / "deep" / "c.py", None, b"new")]


@pytest.mark.parametrize("mode", [0o444, 0o755, 0o600])
def test_the_mode_is_kept(tmp_path, changes, mode):
    (tmp_path / "a.py").chmod(mode)
    write_changes(changes)
    assert read_tree(tmp_path) == dict.fromkeys(["a.py", "b.py", "support/deep/c.py"], b"new")
    assert stat.S_IMODE((tmp_path / "a.py").stat().st_mode) == mode


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), WriteError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_halfway_changes_nothing(tmp_path, changes, monkeypatch, failure, raised):
    real_open, created = Path.open, []

    def fail_on_the_third(path, mode="r", *args, **kwargs):
        file = real_open(path, mode, *args, **kwargs)
        if "x" in mode:
            created.append(path)
            if len(created) == 3:
                file.close()
                raise failure
        return file

    monkeypatch.setattr(Path, "open", fail_on_the_third)
    with pytest.raises(raised):
        write_changes(changes)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.py", "b.py"]
    assert set(read_tree(tmp_path).values()) == {b"old"}


def test_an_edit_made_meanwhile_is_not_lost(tmp_path, changes):
    (tmp_path / "b.py").write_text("edited")
    with pytest.raises(WriteError, match="changed since"):
        write_changes(changes)
    assert read_tree(tmp_path) == {"a.py": b"old", "b.py": b"edited"}


def test_nothing_is_written_through_a_linked_folder(tmp_path, changes, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (tmp_path / "support").symlink_to(outside)
    with pytest.raises(WriteError, match="symbolic link"):
        write_changes(changes)
    assert list(outside.iterdir()) == []


SIGNALLED = """
import os, signal, sys
from pathlib import Path
from tpumigrate.files.change import Change
from tpumigrate.files.writing import write_changes

signal.signal(signal.SIGINT, signal.default_int_handler)
replace = os.replace
os.replace = lambda *paths: (replace(*paths), os.kill(os.getpid(), int(sys.argv[1])))
write_changes([Change(Path.cwd() / name, b"old", b"new") for name in ("a.py", "b.py")])
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_between_two_files_waits_for_the_rest(tmp_path, changes, number):
    command = [sys.executable, "-c", SIGNALLED, str(int(number))]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == -number
    assert read_tree(tmp_path) == {"a.py": b"new", "b.py": b"new"}


def test_pins_are_replaced_after_the_code(tmp_path, changes, monkeypatch):
    write_tree(tmp_path, {"requirements.txt": "old"})
    order = []
    monkeypatch.setattr(os, "replace", lambda _staged, path: order.append(path.name))
    write_changes([Change(tmp_path / "requirements.txt", b"old", b"new"), *changes])
    assert order == ["c.py", "a.py", "b.py", "requirements.txt"]
