"""Finds and decodes the files that list a project's dependencies."""

import codecs
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from tpumigrate.environment.dependency import Dependency
from tpumigrate.environment.manifests import read_manifest
from tpumigrate.environment.requirements_txt import read_requirements

_MANIFESTS = ("setup.py", "setup.cfg", "pyproject.toml", "environment.y*ml", "Pipfile")
# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}


@dataclass(frozen=True)
class DependencyFile:
    path: Path
    text: str
    byte_order_mark: bytes = b""

    @classmethod
    def decode(cls, path: Path, data: bytes) -> "DependencyFile":
        """Raises UnicodeDecodeError for broken UTF-16 or UTF-32."""
        mark = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"")
        return cls(path, data.removeprefix(mark).decode(*_codec(mark)), mark)

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Bytes that were not valid UTF-8 come back unchanged."""
        return self.byte_order_mark + text.encode(*_codec(self.byte_order_mark))

    @cached_property
    def dependencies(self) -> list[Dependency]:
        read = read_requirements if is_requirements_txt(self.path) else read_manifest
        return list(read(self.text))

    @property
    def folder(self) -> Path:
        """The folder whose code these dependencies are for."""
        parent = self.path.parent
        return parent.parent if parent.name == "requirements" else parent


def _codec(mark: bytes) -> tuple[str, str]:
    encoding = _BYTE_ORDER_MARKS[mark]
    return encoding, "surrogateescape" if encoding == "utf-8" else "strict"


def is_requirements_txt(path: Path) -> bool:
    named = fnmatch(path.name, "*requirements*.txt")
    return named or (path.parent.name == "requirements" and path.suffix == ".txt")


def is_dependency_file(path: Path) -> bool:
    return is_requirements_txt(path) or any(fnmatch(path.name, name) for name in _MANIFESTS)
