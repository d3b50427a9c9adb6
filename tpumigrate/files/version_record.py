"""`.tpumigrate-versions.json`, which remembers the TensorFlow that files were written for."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tpumigrate.config.settings import Version
from tpumigrate.files.document import Unreadable

NAME = ".tpumigrate-versions.json"
FORMAT = 1
_ABOUT = (
    "The TensorFlow that these files were written for, which the migrated project no longer shows. "
    "Commit this file. tpumigrate removes it when it has migrated the rest."
)


class Entry(NamedTuple):
    hashes: list[str]
    """Of the contents that this holds for."""
    version: Version | None
    runs_with_tf2: bool
    evidence: str


def content_hash(data: bytes) -> str:
    """The same after git has converted the line ends."""
    text = data.replace(b"\r\n", b"\n") if b"\r" in data else data
    return f"{zlib.crc32(text):08x}"


def render_record(root: Path, entries: Mapping[Path, Entry]) -> bytes:
    """One line for each file, so that two branches' records merge."""
    files = sorted((path.relative_to(root).as_posix(), entry) for path, entry in entries.items())
    lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(e._asdict())}" for name, e in files)
    head = f'  "format": {FORMAT},\n  "about": "{_ABOUT}",\n'
    return f'{{\n{head}  "files": {{\n{lines}\n  }}\n}}\n'.encode()


def parse_record(root: Path, data: bytes) -> dict[Path, Entry]:
    """An empty file is a record of nothing."""
    if not data.strip():
        return {}
    try:
        record = json.loads(data)
        if record["format"] != FORMAT:
            raise Unreadable("a later tpumigrate wrote it; upgrade")
        entries = {root / name: Entry(**fields) for name, fields in record["files"].items()}
        for entry in entries.values():
            is_typed = isinstance(entry.hashes, list) and isinstance(entry.evidence, str)
            if not is_typed or entry.version not in ("tf1", "tf2", None):
                raise ValueError(entry)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Unreadable("it is damaged; restore it or delete it") from None
    return entries
