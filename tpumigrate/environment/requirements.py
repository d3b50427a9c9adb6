"""Reads the TensorFlow pins out of dependency files, and knows what each target needs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from tpumigrate.config.settings import Target

TENSORFLOW = {"estimator": "tensorflow==2.15.*", "keras": "tensorflow>=2.16,<2.23"}
TARGET_RELEASE = {"estimator": "2.15.1", "keras": "2.22.0"}
TENSORFLOW_PACKAGES = {"tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tf-nightly"}
_PROVIDERS = {"tf_slim": "tf-slim>=1.1.0", "tf_keras": "tf-keras", "tensorboard": "tensorboard"}

_CLAUSE = r"(?:[=<>!~]=|[<>=^])[ \t]*\d[\w.*+]*"
_PIN = re.compile(
    r"(?<![\w./-])(?P<name>[A-Za-z][\w.-]*)(?:\[[\w, -]*\])?"
    rf"(?P<versions>[ \t]*(?:=[ \t]*[\"'](?:[\^~]?\d[\w.*]*|{_CLAUSE}(?:,\s*{_CLAUSE})*)[\"']"
    rf"|{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*))?"
)


@dataclass(frozen=True)
class Pin:
    name: str
    versions: SpecifierSet
    line: int
    span: tuple[int, int]
    """Of the name and its versions, in the line."""

    @property
    def written_for(self) -> str | None:
        """`tensorflow>=1.11` admits 2, but says what the author ran."""
        floors = [s.version for s in self.versions if s.operator in ("==", ">=", ">", "~=")]
        if floors:
            return "tf1" if floors[0].split(".")[0] in ("0", "1") else "tf2"
        return "tf1" if self.versions and not self.versions.contains("2.0.0") else None


def is_requirements_list(path: Path) -> bool:
    listed = fnmatch(path.name, "*requirements*.txt")
    return listed or (path.parent.name == "requirements" and path.suffix == ".txt")


def pins_in(path: Path, lines: Iterable[str]) -> Iterator[Pin]:
    """A list has one requirement a line; in other files, only a name with versions counts."""
    is_list = is_requirements_list(path)
    for number, line in enumerate(lines, 1):
        code = line.partition("#")[0]
        for match in _PIN.finditer(code):
            starts_line = not code[: match.start()].strip("\ufeff \t")
            if starts_line if is_list else match["versions"]:
                versions = _specifiers(match["versions"] or "")
                yield Pin(canonicalize_name(match["name"]), versions, number, match.span())


def _specifiers(written: str) -> SpecifierSet:
    """Also takes conda's `=1.15`, and Poetry's and Pipenv's `= "^1.15"`."""
    bare = re.sub(r"^=\s*[\"']|[\"']$", "", written.strip())
    bare = (
        re.sub(r"^(=(?!=)|[\^~](?!=)|(?=\d))", "~=" if "." in bare else "==", bare) if bare else ""
    )
    try:
        return SpecifierSet(bare)
    except InvalidSpecifier:
        return SpecifierSet()


def read_lines(path: Path) -> list[str]:
    """Any bytes survive the way back through `encode_lines`."""
    lines = path.read_bytes().splitlines(keepends=True)
    return [line.decode("utf-8", "surrogateescape") for line in lines]


def encode_lines(lines: Iterable[str]) -> bytes:
    return "".join(lines).encode("utf-8", "surrogateescape")


def packages_for(imported: Iterable[str], target: Target) -> list[str]:
    """What to install beside TensorFlow, given the top-level modules that the result imports."""
    # From 2.16 on, TensorFlow brings neither the Keras that `tf.layers` needs nor TensorBoard.
    names = (
        {*imported, "tf_keras", "tensorboard"} if target == "keras" else {*imported} & {"tf_slim"}
    )
    return [package for name, package in _PROVIDERS.items() if name in names]
