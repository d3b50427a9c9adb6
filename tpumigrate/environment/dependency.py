"""One package that a project requires, and how it is read from a requirement string."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion

_TENSORFLOW_PACKAGES = {"tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tf-nightly"}
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
# pip before 24.1 took `>=1.13.*` for `>=1.13`.
_LEGACY_WILDCARD = re.compile(r"([<>]=?\s*\d+(?:\.\d+)*)\.\*")


@dataclass(frozen=True)
class Dependency:
    name: str
    """Normalized: `tf-slim` for `TF_Slim`."""
    versions: SpecifierSet
    line: int
    extras: frozenset[str] = frozenset()
    is_url: bool = False
    """Whether it is installed from a URL or a file, rather than from the package index."""
    span: tuple[int, int] | None = None
    """The offsets of its name, extras and versions in the file, if they can be rewritten."""

    @property
    def is_tensorflow(self) -> bool:
        return self.name in _TENSORFLOW_PACKAGES

    @property
    def written_for(self) -> str | None:
        """`tf1` or `tf2`. `tensorflow>=1.11` admits 2, but its author ran 1."""
        floors = [s.version for s in self.versions if s.operator not in ("<", "<=", "!=")]
        if floors:
            return "tf1" if all(re.match(r"v?[01]\b", floor) for floor in floors) else "tf2"
        ceilings = [s for s in self.versions if s.operator != "!="]
        return None if all(s.contains("2.0.0") for s in ceilings) else "tf1"


def parse_requirement(text: str, line: int) -> Dependency | None:
    """Read a PEP 508 requirement, or the URL or path of a package. None for anything else."""
    location = text.partition(";")[0].strip()
    if wheel := _parse_wheel(location, line):
        return wheel
    try:
        requirement = Requirement(_LEGACY_WILDCARD.sub(r"\1", text))
    except InvalidRequirement:
        egg = _EGG.search(location)
        return egg and Dependency(canonicalize_name(egg[1]), SpecifierSet(), line, is_url=True)
    name, extras = canonicalize_name(requirement.name), frozenset(requirement.extras)
    return Dependency(name, requirement.specifier, line, extras, is_url=bool(requirement.url))


def _parse_wheel(location: str, line: int) -> Dependency | None:
    file_name = re.split(r"[/\\]", re.split(r"[?#]", location)[0])[-1]
    try:
        name, version, *_ = parse_wheel_filename(unquote(file_name))
    except (InvalidWheelFilename, InvalidVersion):
        return None
    return Dependency(name, SpecifierSet(f"=={version}"), line, is_url=True)
