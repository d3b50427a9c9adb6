"""Mark a module as ours, so that only an unedited one is ever replaced."""

import hashlib
import re
from pathlib import Path

FORMAT = 1
_MARK = "# tpumigrate wrote this file, and replaces it only while it is unedited ({}:{})\n"
_ANY_MARK = re.compile(re.escape(_MARK).replace(r"\{\}", r"(\w+)"))
_SKIP = "# tpumigrate: ignore-file\n"


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def marked(source: str) -> str:
    return _MARK.format(FORMAT, _checksum(_SKIP + source)) + _SKIP + source


def why_not_replaceable(path: Path) -> str | None:
    if not path.exists():
        return None
    text = path.read_text("utf-8-sig", "replace")
    if not (mark := _ANY_MARK.match(text)):
        return "tpumigrate did not write it"
    if mark[1] != str(FORMAT):
        return "a later tpumigrate wrote it"
    return None if mark[2] == _checksum(text[mark.end() :]) else "it has been edited"
