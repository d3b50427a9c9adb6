"""Writes a migration's changes: all of them or none, and never half a file."""

import contextlib
import os
import re
import signal
import stat
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from tpumigrate.files.change import Change

STAGED_NAME = re.compile(r"\.tpumigrate-[0-9a-f]{12}")


class WriteError(OSError):
    """Nothing was changed, unless the failure came in the last step, which only renames."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path, self.reason = path, reason


@contextlib.contextmanager
def _deferring(number: signal.Signals) -> Iterator[None]:
    """The signal takes effect only afterwards."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {number})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@_deferring(signal.SIGTERM)  # it ends the process at once, which would leave the staged files
def write_changes(changes: Sequence[Change], meanwhile: Sequence[Change] = ()) -> None:
    """Every file is first written beside its place, so a full disk stops before any is replaced.

    The files of `meanwhile` are in place only while the others are being replaced.
    """
    staged: deque[tuple[Change, Path]] = deque()
    folders: list[Path] = []
    steps = _in_order(changes, meanwhile)
    path = Path()
    try:
        for folder, path in {step.path.parent: step.path for step in steps}.items():  # noqa: B007
            folders += _make_folders(folder)
            _remove_leftovers(folder)
        for change in steps:
            path = change.path
            staged.append((change, path.with_name(f".tpumigrate-{os.urandom(6).hex()}")))
            _stage(*staged[-1])
        with _deferring(signal.SIGINT):
            while staged:
                change, temporary = staged[0]
                path = change.path
                path.unlink() if change.removes else os.replace(temporary, path)
                staged.popleft()
    except OSError as error:
        raise WriteError(path, error.strerror or str(error)) from error
    finally:
        for _, temporary in staged:
            temporary.unlink(missing_ok=True)
        for folder in reversed(folders):
            with contextlib.suppress(OSError):  # it is only removed if nothing went into it
                folder.rmdir()


def _in_order(changes: Sequence[Change], meanwhile: Sequence[Change]) -> list[Change]:
    """If the process is killed halfway, the code still imports, and its pins still describe it."""
    last = {c.path: Change(c.path, c.old, c.old or b"", removes=c.old is None) for c in meanwhile}
    last.update((change.path, change) for change in changes if change.path in last)
    others = sorted(
        (change for change in changes if change.path not in last),
        key=lambda change: (change.old is not None, change.path.suffix == ".txt"),
    )
    return [*meanwhile, *others, *last.values()]


def _make_folders(folder: Path) -> Iterator[Path]:
    """Yields those that it makes, outer before inner."""
    if folder.resolve() != folder:
        raise OSError("it is behind a symbolic link")
    for missing in reversed([*takewhile(lambda up: not up.exists(), [folder, *folder.parents])]):
        missing.mkdir()
        yield missing


def _remove_leftovers(folder: Path) -> None:
    """Remove what a killed run had staged."""
    for name in filter(STAGED_NAME.fullmatch, os.listdir(folder)):
        (folder / name).unlink()


def _stage(change: Change, temporary: Path) -> None:
    path = change.path
    status = None
    with contextlib.suppress(FileNotFoundError):
        status = path.lstat()
    if status and stat.S_ISLNK(status.st_mode):
        raise OSError("it is behind a symbolic link")
    if (path.read_bytes() if status else None) != change.old:
        raise OSError("it has changed since it was read")
    if change.removes:
        return
    with temporary.open("xb") as file:
        if status:
            if hasattr(os, "chown"):
                with contextlib.suppress(PermissionError):
                    os.chown(temporary, status.st_uid, status.st_gid)
            os.chmod(temporary, stat.S_IMODE(status.st_mode))
        file.write(change.new)
