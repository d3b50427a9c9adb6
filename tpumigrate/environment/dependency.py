"""One package that a project requires, and how it is read from a requirement string."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from packaging.markers import InvalidMarker, Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion

Syntax = Literal["line", "no-deps", "string", "table"]
"""A line of a requirements file, a `--no-deps` comment there, an item of a list, or TOML's
`name = "versions"`."""

_TENSORFLOW = re.compile(r"tensorflow(-[cgt]pu|-base)?|tf-nightly(-[cg]pu)?(-2-0-preview)?")
_ONLY_ON_PYTHON = re.compile(r'(python_(full_)?version [<>=!]+ "[\d.]+"( and | or )?)+')
_EGG = re.compile(r"[#&]egg=([\w.-]+)")
# pip before 24.1 took `>=1.13.*` for `>=1.13`.
_LEGACY_WILDCARD = re.compile(r"([<>]=?\s*\d+(?:\.\d+)*)\.\*")


class Place(NamedTuple):
    """Where a dependency is written in a way that can be edited."""

    start: int
    stop: int
    """The offsets of its name, extras and versions in the file's text."""
    syntax: Syntax = "line"
    group: int | None = 0
    """The same for all of one list or table. None if nothing can be added beside it."""


@dataclass(frozen=True)
class Dependency:
    name: str
    """Normalized: `tf-slim` for `TF_Slim`. A URL or path that names no package is its own name."""
    versions: SpecifierSet
    line: int
    extras: frozenset[str] = frozenset()
    url: str | None = None
    """The URL or file that it is installed from, rather than from the package index."""
    marker: Marker | None = None
    is_optional: bool = False
    """It is in an extra, or among what only tests, documents or a build need."""
    place: Place | None = None
    is_conda: bool = False
    """Its name and versions are conda's, and the package index may have neither."""

    @property
    def is_tensorflow(self) -> bool:
        return bool(_TENSORFLOW.fullmatch(self.name))

    @property
    def is_url(self) -> bool:
        return self.url is not None

    @property
    def is_no_deps(self) -> bool:
        return self.place is not None and self.place.syntax == "no-deps"

    @property
    def is_exact(self) -> bool:
        return any(specifier.operator in ("==", "===") for specifier in self.versions)

    @property
    def has_upper_limit(self) -> bool:
        return any(specifier.operator not in (">", ">=", "!=") for specifier in self.versions)

    @property
    def written_for(self) -> str | None:
        """`tf1` or `tf2`. `tensorflow>=1.11` admits 2, but its author ran 1."""
        floors = [s.version for s in self.versions if s.operator not in ("<", "<=", "!=")]
        if floors:
            return "tf1" if all(re.match(r"v?[01]\b", floor) for floor in floors) else "tf2"
        ceilings = [s for s in self.versions if s.operator != "!="]
        return None if all(s.contains("2.0.0") for s in ceilings) else "tf1"

    @property
    def spelled_versions(self) -> str:
        """With the lower bound first, as people write them."""
        bounds = set(map(str, self.versions))
        return ",".join(sorted(bounds, key=lambda bound: ("~=>!<".index(bound[0]), bound)))

    @property
    def as_argument(self) -> str:
        """For `pip install`."""
        if self.url is None:
            return f"{self}; {self.marker}" if self.marker else str(self)
        is_named = "://" in self.url and self.name != self.url
        source = f"{replace(self, versions=SpecifierSet())} @ {self.url}" if is_named else self.url
        return f"{source} ; {self.marker}" if self.marker else source

    def applies_on(self, python: str) -> bool:
        """False if its marker is for other versions of Python alone."""
        if self.marker is None or not _ONLY_ON_PYTHON.fullmatch(str(self.marker)):
            return True
        return self.marker.evaluate({"python_version": python, "python_full_version": python})

    def __str__(self) -> str:
        extras = f"[{','.join(sorted(self.extras))}]" if self.extras else ""
        return self.name + extras + self.spelled_versions


@cache
def required(text: str) -> Dependency:
    """One of the tool's own requirements, which are known to be valid."""
    requirement = Requirement(text)
    name, extras = canonicalize_name(requirement.name), frozenset(requirement.extras)
    return Dependency(name, requirement.specifier, 0, extras, marker=requirement.marker)


def parse_requirement(text: str, line: int) -> Dependency | None:
    """Read a PEP 508 requirement, or the URL or path of a package. None for anything else."""
    try:
        found = Requirement(_LEGACY_WILDCARD.sub(r"\1", text))
    except InvalidRequirement:
        found = None
    if found is None or found.name.endswith(".whl"):
        located = parse_location(text, line)
        return None if located.name == located.url else located
    name, extras = canonicalize_name(found.name), frozenset(found.extras)
    versions = parse_location(found.url, line).versions if found.url else found.specifier
    return Dependency(name, versions, line, extras, found.url, found.marker)


def parse_location(text: str, line: int) -> Dependency:
    """Read a URL or a path. A wheel's file name or an `#egg=` tells the package."""
    location, _, condition = (part.strip() for part in text.partition(";"))
    found = Dependency(location, SpecifierSet(), line, url=location)
    if condition:
        with suppress(InvalidMarker):
            found = replace(found, marker=Marker(condition))
    file_name = re.split(r"[/\\]", re.split(r"[?#]", location)[0])[-1]
    with suppress(InvalidWheelFilename, InvalidVersion):
        name, version, *_ = parse_wheel_filename(unquote(file_name))
        return replace(found, name=name, versions=SpecifierSet(f"=={version}"))
    egg = _EGG.search(location)
    return replace(found, name=canonicalize_name(egg[1])) if egg else found
