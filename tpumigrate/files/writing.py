"""Writes a migration's changes: all of them or none, and never half a file."""

import contextlib
import os
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from tpumigrate.files.change import Change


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
def write_changes(changes: Sequence[Change]) -> None:
    """Every file is first written beside its place, so a full disk stops before any is replaced."""
    staged: dict[Path, Path] = {}
    folders: list[Path] = []
    # If the process is killed halfway, the code still imports, and its pins still describe it.
    ordered = sorted(
        changes, key=lambda change: (change.old is not None, change.path.suffix == ".txt")
    )
    path = Path()
    try:
        for change in ordered:
            path = change.path
            for folder in reversed([*takewhile(lambda up: not up.exists(), path.parents)]):
                folder.mkdir()
                folders.append(folder)
            staged[path] = path.with_name(f".tpumigrate-{secrets.token_hex(6)}")
            _stage(change, staged[path])
        with _deferring(signal.SIGINT):
            for path in list(staged):
                os.replace(staged[path], path)
                del staged[path]
    except OSError as error:
        raise WriteError(path, error.strerror or str(error)) from error
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
        for folder in reversed(folders):
            with contextlib.suppress(OSError):  # it is only removed if nothing went into it
                folder.rmdir()


def _stage(change: Change, temporary: Path) -> None:
    path = change.path
    if path.resolve() != path:
        raise OSError("it is behind a symbolic link")
    if (path.read_bytes() if path.exists() else None) != change.old:
        raise OSError("it has changed since it was read")
    with temporary.open("xb") as file:
        if change.old is not None:
            if hasattr(os, "chown"):
                with contextlib.suppress(PermissionError):
                    os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
            shutil.copymode(path, temporary)
        file.write(change.new)
