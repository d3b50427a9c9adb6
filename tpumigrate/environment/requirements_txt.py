"""Reads pip's requirements files: comments, continued lines, options and requirements."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tpumigrate.environment.dependency import Dependency, parse_requirement
from tpumigrate.environment.manifests import parse_conda

_COMMENT = re.compile(r"(^|\s)#.*")
_EDITABLE = re.compile(r"(-e|--editable)[\s=]*")
_OPTIONS = re.compile(r"(^|\s)-.*")
_NAME = re.compile(r"[A-Za-z][\w.-]*")


def read_requirements(text: str) -> Iterator[Dependency]:
    for number, code, offsets in _logical_lines(text):
        written = _COMMENT.sub("", code).strip()
        if editable := _EDITABLE.match(written):
            written = written[editable.end() :]
        written = _OPTIONS.sub("", written)
        dependency = parse_requirement(written, number)
        if dependency and not dependency.is_url:
            start = code.index(written)
            last = start + len(written.partition(";")[0].rstrip()) - 1
            yield replace(dependency, span=(offsets[start], offsets[last] + 1))
        elif dependency := dependency or parse_conda(written, number):
            yield dependency
        elif name := _NAME.match(written):  # pip rejects the line, but it names a package
            yield Dependency(canonicalize_name(name[0]), SpecifierSet(), number)


def has_hashes(text: str) -> bool:
    return any("--hash" in _COMMENT.sub("", code) for _, code, _ in _logical_lines(text))


def _logical_lines(text: str) -> Iterator[tuple[int, str, list[int]]]:
    """Join continued lines. Yields each one's line number, text, and characters' offsets."""
    first, code, offset = 0, "", 0
    offsets: list[int] = []
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        part = line.rstrip("\r\n")
        is_comment = part.lstrip().startswith("#")
        continues = part.endswith("\\") and not is_comment
        part = "" if is_comment else part.rstrip("\\")
        first, code = first or number, code + part
        offsets += range(offset, offset + len(part))
        offset += len(line)
        if not continues or offset == len(text):
            yield first, code, offsets
            first, code, offsets = 0, "", []
