"""A unified diff that `git apply` and `patch -p1` accept."""

import difflib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from tpumigrate.migration import Change, Migration

_ESCAPES = {ord('"'): b'\\"', ord("\\"): b"\\\\"}


def patch_path(change: Change, migration: Migration) -> str:
    """From the current folder, or from the project's if the file is elsewhere."""
    bases = [Path.cwd(), *migration.roots]
    base = next((base for base in bases if change.path.is_relative_to(base)), change.path.parent)
    return change.path.relative_to(base).as_posix()


def _label(path: str) -> bytes:
    name = os.fsencode(path)
    quoted = b"".join(_ESCAPES.get(c) or (b"\\%03o" % c if c < 32 else bytes([c])) for c in name)
    if quoted != name:
        return b'"%s"' % quoted
    return name + (b"\t" if b" " in name else b"")


def diff_lines(change: Change, path: str) -> Iterator[bytes]:
    old, new = (io.BytesIO(data or b"").readlines() for data in (change.old, change.new))
    before = b"/dev/null" if change.old is None else _label(f"a/{path}")
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, before, _label(f"b/{path}")):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def unified_diff(migration: Migration) -> Iterator[bytes]:
    for change in migration.changes:
        yield from diff_lines(change, patch_path(change, migration))
