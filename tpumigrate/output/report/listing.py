"""A file's lines as highlighted HTML. Only the lines that are shown are lexed."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Token, _TokenType

from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.file_names import is_dependency_file
from tpumigrate.environment.indexes import without_credentials
from tpumigrate.files.change import Edit
from tpumigrate.files.document import Document, Unreadable
from tpumigrate.findings import Finding
from tpumigrate.output.wording import printable

Span = tuple[int, int]
Tokens = list[tuple[str, str]]
"""A line, as pairs of CSS class and text."""

_LONGEST_LINE = 1000
_LEXER = PythonLexer()
_CLASSES = {
    Token.Comment: "c",
    Token.Keyword: "k",
    Token.Operator.Word: "k",
    Token.Literal.String: "s",
    Token.Literal.Number: "n",
    Token.Name.Builtin: "n",
    Token.Name.Class: "f",
    Token.Name.Decorator: "f",
    Token.Name.Function: "f",
}
_STRING_OR_COMMENT = re.compile(
    r"""\#[^\n]* | (?P<long>'''|\"\"\") (?:\\.|[^\\])*? (?P=long)
    | '(?:\\.|[^'\\\n])*' | "(?:\\.|[^"\\\n])*" """,
    re.VERBOSE | re.DOTALL,
)


class Listing:
    """A `line` counts `lines` from 1. Only for a notebook does it differ from the file's line."""

    def __init__(self, path: Path, data: bytes) -> None:
        is_list = path.suffix in (".txt", ".in") or (
            is_dependency_file(path) and path.suffix != ".py"
        )
        try:
            text = (DependencyFile.decode(path, data) if is_list else Document(data)).text
        except (Unreadable, UnicodeDecodeError):
            text = data.decode(errors="backslashreplace")
        text = without_credentials(text)
        # Python's own line ends, by which findings count; str.splitlines knows more.
        self.lines = re.split(r"\r\n|\r|\n", text)
        if not self.lines[-1]:
            self.lines.pop()
        self._is_python = not is_list and path.suffix != ".ipynb"

    def number(self, line: int) -> int | None:
        """What stands in the margin."""
        return line

    def name(self, line: int) -> str:
        return f"line {line}"

    def heading_above(self, line: int) -> str | None:
        """What an excerpt that starts here needs on top."""
        return None

    def placed(self, finding: Finding) -> Finding:
        """With its `line` in this listing, or 0."""
        return finding

    def placed_edit(self, edit: Edit) -> Edit:
        return edit

    def tokens(self, start: int, stop: int) -> list[Tokens]:
        """For `lines[start:stop]`."""
        shown = [_shortened(line) for line in self.lines[start:stop]]
        if not self._is_python:
            return [[("", line)] for line in shown]
        opening = self._open_quotes.get(start, "")
        text = "".join(f"{line}\n" for line in [f"_ = {opening}", *shown])
        lines: list[Tokens] = [[]]
        for _, kind, value in _LEXER.get_tokens_unprocessed(text):
            first, *rest = ((_class_of(kind), part) for part in value.split("\n"))
            lines[-1].append(first)
            lines += ([part] for part in rest)
        return lines[1:-1]

    @cached_property
    def _open_quotes(self) -> dict[int, str]:
        """For each line that begins inside a long string, the quotes that opened it."""
        text, inside = "\n".join(self.lines), {}
        line = position = 0
        for match in _STRING_OR_COMMENT.finditer(text):
            if match["long"]:
                line += text.count("\n", position, match.start())
                position = match.start()
                for below in range(match[0].count("\n")):
                    inside[line + below + 1] = match["long"]
        return inside


def as_html(tokens: Tokens, marked: Sequence[Span] = ()) -> Markup:
    """`marked` holds ranges of columns, in order."""
    edges = [0, *(edge for span in marked for edge in span), sum(len(text) for _, text in tokens)]
    parts = ("".join(_spans(tokens, *span)) for span in pairwise(edges))
    return Markup("".join(f"<mark>{p}</mark>" if i % 2 and p else p for i, p in enumerate(parts)))


def _spans(tokens: Tokens, start: int, stop: int) -> Iterator[str]:
    for name, text in tokens:
        if part := text[max(start, 0) : max(stop, 0)]:
            safe = escape(printable(part))
            yield f'<span class="{name}">{safe}</span>' if name else str(safe)
        start, stop = start - len(text), stop - len(text)


def _shortened(line: str) -> str:
    extra = len(line) - _LONGEST_LINE
    return f"{line[:_LONGEST_LINE]} … and {extra:,} more characters" if extra > 0 else line


@cache
def _class_of(kind: _TokenType) -> str:
    return next((_CLASSES[parent] for parent in kind.split() if parent in _CLASSES), "")
