"""Finds the requirements that setup.py, pyproject.toml and Pipfile hold as plain strings.

Python 2, Python 3 and TOML write strings and brackets alike, so one scanner reads all three, and
knows where each string is.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from keyword import iskeyword
from typing import NamedTuple

from tpumigrate.environment.dependency import Dependency, Place, parse_requirement
from tpumigrate.environment.manifests import parse_table_entry

_TOKEN = re.compile(
    r"""
    \#[^\r\n]*
    | (?P<long>\w*(?:'''.*?'''|\"\"\".*?\"\"\"))
    | (?P<prefix>\w*)(?P<quote>["'])(?P<content>(?:\\.|[^\\\r\n])*?)(?P=quote)
    | [\w.-]+ | \+?= | \S
    """,
    re.DOTALL | re.VERBOSE,
)
_LINE_END = re.compile(r"\r\n|\r|\n")
_HOLDS_REQUIREMENTS = re.compile(r"(?i)requir|depend(?!ency_links)|deps|extra|reqs")
# Other tools have keys such as `required_plugins`, which name no package.
_PACKAGING_TABLE = re.compile(
    r"(project|build-system|dependency-groups|tool\.(flit|hatch|pdm|poetry|rye|uv))(\..*)?"
)
_ADDS_TO_A_LIST = (".add", ".append", ".insert")
_IS_OPTIONAL = re.compile(r"(?i)extra|optional|test|dev|doc|build|setup_|group")
_TABLE_OF_PACKAGES = re.compile(r"(dev-)?packages|tool\.poetry\..*dependencies")

Token = re.Match[str]


class _Bracket(NamedTuple):
    kind: str
    offset: int
    label: str
    """The names and keys that lead to it, such as `setup extras_require gpu`."""
    is_call: bool = False


def read_string_lists(text: str, is_toml: bool) -> Iterator[Dependency]:
    tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith("#")]
    words = ["", "", *(token[0] for token in tokens), ""]
    table, brackets = _Bracket("", 0, ""), list[_Bracket]()
    for index, token in enumerate(tokens):
        key, before, word, after = words[index : index + 4]
        if word in ("(", "[", "{"):
            if is_toml and not brackets and before != "=":
                table = _Bracket("", token.start(), after)
            name = key if before in ("=", "+=", ":") else before if word == "(" else ""
            outer = brackets[-1] if brackets else table
            is_call = word == "(" and before[-1:].isalnum() and not iskeyword(before)
            brackets.append(_Bracket(word, token.start(), f"{outer.label} {name}", is_call))
        elif word in (")", "]", "}"):
            del brackets[-1:]
        elif not _is_plain(token):
            continue
        elif brackets and before in ("(", "[", "{", ",") and after in (",", ")", "]", "}"):
            if not is_toml or _PACKAGING_TABLE.fullmatch(table.label):
                yield from _list_item(token, brackets[-1])
        elif not brackets and before == "=" and _TABLE_OF_PACKAGES.fullmatch(table.label):
            yield from _table_entry(tokens[index - 2], token, table)


def _is_plain(token: Token) -> bool:
    return token["prefix"] in ("", "u", "r") and "\\" not in token["content"]


def _list_item(token: Token, bracket: _Bracket) -> Iterator[Dependency]:
    found = parse_requirement(token["content"], 0)
    is_listed = bool(_HOLDS_REQUIREMENTS.search(bracket.label))
    # `open("requirements.txt")` and `keywords=["tensorflow"]` name no package.
    is_list = bracket.kind == "[" or bracket.label.endswith((".append", "requires", "require"))
    if found is None or found.is_url or not (found.versions or (is_listed and is_list)):
        return
    if bracket.is_call and not (is_listed or bracket.label.endswith(_ADDS_TO_A_LIST)):
        return  # a message, or a version check
    if not found.versions and token.string[bracket.offset - 1].isalnum() and bracket.kind == "[":
        return  # a subscript
    written = token["content"].partition(";")[0].rstrip()
    start = token.start("content")
    group = bracket.offset if bracket.kind == "[" else None
    yield replace(
        found,
        line=_line_of(token),
        is_optional=not is_listed or bool(_IS_OPTIONAL.search(bracket.label)),
        place=Place(start, start + len(written), "string", group),
    )


def _table_entry(key: Token, value: Token, table: _Bracket) -> Iterator[Dependency]:
    if found := parse_table_entry(key[0].strip("\"'"), value["content"], _line_of(key)):
        place = Place(key.start(), value.end(), "table", table.offset)
        yield replace(found, is_optional=bool(_IS_OPTIONAL.search(table.label)), place=place)


def _line_of(token: Token) -> int:
    return len(_LINE_END.findall(token.string, 0, token.start())) + 1
