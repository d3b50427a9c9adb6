"""Decodes the files that list a project's dependencies."""

import codecs
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tpumigrate.environment.dependency import Dependency
from tpumigrate.environment.file_names import Kind, kind_by_name
from tpumigrate.environment.indented_lists import read_conda_environment, read_install_requires
from tpumigrate.environment.manifests import read_manifest, read_python_versions
from tpumigrate.environment.requirements_txt import read_requirements
from tpumigrate.environment.string_lists import read_string_lists

_CONDA_LIST = re.compile(r"^dependencies:.*tensorflow", re.MULTILINE | re.DOTALL)
_FOR_DEVELOPERS = re.compile(
    r"(?<![a-z])(dev|docs?|test(s|ing)?|lint|ci|optional|extras?)(?![a-z])"
)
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
    reached_from: frozenset[Path] = frozenset()
    """The files whose `-r` or `-c` lines lead here."""
    included_as: tuple[Kind, Path] | None = None
    """The kind and folder that a file takes from an include, if its name does not tell them."""

    @classmethod
    def decode(cls, path: Path, data: bytes) -> "DependencyFile":
        """Raises UnicodeDecodeError for broken UTF-16 or UTF-32."""
        mark = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"")
        return cls(path, data.removeprefix(mark).decode(*_codec(mark)), mark)

    def with_content(self, data: bytes) -> "DependencyFile":
        return replace(self, text=self.decode(self.path, data).text)

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Bytes that were not valid UTF-8 come back unchanged."""
        return self.byte_order_mark + text.encode(*_codec(self.byte_order_mark))

    @property
    def kind(self) -> Kind:
        return self.included_as[0] if self.included_as else kind_by_name(self.path) or "other"

    @property
    def is_main_requirements(self) -> bool:
        return self.path.name in ("requirements.txt", "requirements.in")

    @property
    def is_conda_environment(self) -> bool:
        return self.path.suffix in (".yml", ".yaml") and bool(_CONDA_LIST.search(self.text))

    @cached_property
    def dependencies(self) -> list[Dependency]:
        if self.kind in ("requirements", "constraints"):
            is_optional = self.kind == "constraints" or self._is_for_developers
            pins = read_requirements(self.text)
            return [replace(pin, is_optional=is_optional or pin.is_conda) for pin in pins]
        if self.kind == "other":
            read = read_install_requires if self.path.suffix == ".cfg" else read_conda_environment
            listed = list(read(self.text))
        else:
            listed = list(read_string_lists(self.text, self.kind == "toml"))
        known = {(each.name, each.line) for each in listed}
        others = (each for each in read_manifest(self.text) if (each.name, each.line) not in known)
        is_conda = self.is_conda_environment
        return [
            *listed,
            *(replace(each, is_optional=True, is_conda=is_conda) for each in others),
            *read_python_versions(self.text),
        ]

    @property
    def folder(self) -> Path:
        """The folder whose code these dependencies are for."""
        if self.included_as:
            return self.included_as[1]
        parent = self.path.parent
        return parent.parent if parent.name == "requirements" else parent

    @property
    def _is_for_developers(self) -> bool:
        return bool(_FOR_DEVELOPERS.search(self.path.stem.lower()))


def _codec(mark: bytes) -> tuple[str, str]:
    encoding = _BYTE_ORDER_MARKS[mark]
    return encoding, "surrogateescape" if encoding == "utf-8" else "strict"
