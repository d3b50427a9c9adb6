"""Writes a migration's changes: all of them or none, and never half a file."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from tpumigrate.files.change import Change


class WriteError(OSError):
    """Nothing was changed, unless the failure came in the last step, which only renames."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path, self.reason = path, reason


def write_changes(changes: Sequence[Change]) -> None:
    """Every file is first written beside its place, so a full disk stops before any is replaced."""
    staged: dict[Path, Path] = {}
    folders: list[Path] = []
    # New support files go in first: what is interrupted halfway still imports.
    ordered = sorted(changes, key=lambda change: change.old is not None)
    path = Path()
    try:
        for change in ordered:
            path = change.path
            for folder in reversed([up for up in path.parents if not up.exists()]):
                folder.mkdir()
                folders.append(folder)
            staged[path] = path.with_name(f".tpumigrate-{secrets.token_hex(6)}")
            _stage(change, staged[path])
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
