"""A Jupyter or Colab notebook as one Python module.

Cells are joined, so that an import in one is seen in the next. Cell boundaries and IPython's own
syntax become placeholder names. Only the source of changed cells is written back.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from tpumigrate.files.document import Document, Unreadable
from tpumigrate.files.lines import Matcher
from tpumigrate.findings import Finding

_BOUNDARY = "__notebook_cell__"
_PLACEHOLDER = re.compile(r"__notebook_magic_(\d+)__")
_SOURCE_KEY = re.compile(r'"(?:source|input)"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_IN_CELL = re.compile(r"Cell (\d+), line (\d+): (.*)", re.DOTALL)
_RUNS_PYTHON = r"(?:time|timeit|capture|prun)\b"
_IPYTHON = re.compile(
    r"""
    (?P<python>  \#[^\n]* | (?s:'''(?:\\.|.)*?''' | \"\"\"(?:\\.|.)*?\"\"\")
               | '(?:\\.|[^'\\\n])*' | "(?:\\.|[^"\\\n])*" | [(\[{}\])] )
    | ^(?P<indent>[ \t]*) (?P<prefix>%time(?:it)?[ ]+(?=\w))
    | ^(?P<lead>[ \t]*(?:[\w, ]+=[ \t]*)?) (?P<magic>[!%](?!=)(?:\\\n|[^\n])*)
    | ^(?P<help>\?\??[\w.]+|[\w.]+\?\??|(?:pip|ls|cd|pwd|mkdir)[ ]+[\w/.~"'-][^\n]*)$
    """,
    re.MULTILINE | re.VERBOSE,
)


def magic_placeholder(index: int) -> str:
    """The name that stands for one of `Notebook.magics` in the notebook's text."""
    return f"__notebook_magic_{index}__"


def in_cell(cell: int, line: int, message: str) -> str:
    return f"Cell {cell}, line {line}: {message}"


def cell_and_line(message: str) -> tuple[tuple[int, int] | None, str]:
    """The place that `Notebook.place` put before a message, and the message without it."""
    match = _IN_CELL.match(message)
    return ((int(match[1]), int(match[2])), match[3]) if match else (None, message)


class CodeLine(NamedTuple):
    cell: int
    number: int
    """In the cell."""
    file_line: int
    """In the JSON."""
    text: str


@dataclass
class _Cell:
    number: int
    source: str
    span: tuple[int, int]
    """Of its source's JSON value."""
    first_line: int = 0
    """In the joined text."""
    masked: str = ""

    @cached_property
    def indent(self) -> str:
        """That of the first line of code, which IPython takes off every line."""
        lines = self.source.split("\n")
        first = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
        return first[: len(first) - len(first.lstrip(" \t"))]

    @cached_property
    def code(self) -> str:
        return "".join(line.removeprefix(self.indent) for line in _LINE.findall(self.source))

    def indented(self, code: str) -> str:
        """The source for an edited `code`. Lines that were not edited stay exactly as they were."""
        source, new = _LINE.findall(self.source), _LINE.findall(code)
        lines: list[str] = []
        for tag, i, i_end, j, j_end in Matcher(_LINE.findall(self.code), new).get_opcodes():
            edited = (self.indent + line if line.strip() else line for line in new[j:j_end])
            lines += source[i:i_end] if tag == "equal" else edited
        return "".join(lines)


class Notebook(Document):
    max_bytes = 100_000_000  # outputs hold pictures

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._json = self.text
        self.magics: list[str] = []
        """What each placeholder stands for; an edit here is written back."""
        self.magic_lines: list[int] = []
        self._cells = self._find_cells()
        lines = 1
        for cell in self._cells:
            cell.first_line = lines + 1
            cell.masked = self._mask(cell)
            lines += cell.masked.count("\n") + 2
        self.text = "".join(f"{_BOUNDARY}\n{cell.masked}\n" for cell in self._cells)
        asked = re.search(r"%tensorflow_version\s+1|tensorflow(-gpu)?==1\.", "\n".join(self.magics))
        self.version_hint = "tf1" if asked else None

    def _find_cells(self) -> list[_Cell]:
        try:
            notebook: Any = json.loads(self._json)
            metadata = notebook.get("metadata", {})
            language = metadata.get("kernelspec", {}).get("language", "python")
            cells = [(cell["cell_type"], cell["source"]) for cell in notebook["cells"]]
            sources = ["".join(source) for _, source in cells]
        except json.JSONDecodeError as error:
            raise Unreadable(f"it is not JSON: {error.msg}", error.lineno, error.colno) from None
        except (AttributeError, KeyError, TypeError, RecursionError):
            raise Unreadable("it is not a notebook of format 4; save it with Jupyter") from None
        found, keys = [], _SOURCE_KEY.finditer(self._json)
        for number, (kind, source) in enumerate(cells, 1):
            for key in keys:
                value, end = json.JSONDecoder().raw_decode(self._json, key.end())
                if value == source:
                    if kind == "code" and str(language).lower().startswith("python"):
                        found.append(_Cell(number, sources[number - 1], (key.end(), end)))
                    break
        return found

    def _hide(self, magic: str, line: int) -> str:
        self.magics.append(magic)
        self.magic_lines.append(line)
        return magic_placeholder(len(self.magics) - 1)

    def _mask(self, cell: _Cell) -> str:
        if re.match(rf"\s*%%(?!{_RUNS_PYTHON})", cell.code):
            return self._hide(cell.code, cell.first_line)
        depth = 0

        def mask(match: re.Match[str]) -> str:
            nonlocal depth
            line = cell.first_line + cell.code.count("\n", 0, match.start())
            if match["python"] or depth:  # inside brackets, a leading `%` is an operator
                text = match["python"] or ""
                depth = max(0, depth + (text in ("(", "[", "{")) - (text in (")", "]", "}")))
                if not text:
                    depth += sum(map(match[0].count, "([{")) - sum(map(match[0].count, ")]}"))
                return match[0]
            if match["prefix"]:
                return f"{match['indent']}{self._hide(match['prefix'], line)}; "
            return (match["lead"] or "") + self._hide(match["magic"] or match["help"], line)

        return _IPYTHON.sub(mask, cell.code)

    def _unmask(self, masked: str) -> str:
        masked = re.sub(rf"({_PLACEHOLDER.pattern}); ", r"\1", masked)
        return _PLACEHOLDER.sub(lambda match: self.magics[int(match[1])], masked)

    def encode(self, text: str) -> bytes:
        before, *parts = text.split(f"{_BOUNDARY}\n")
        if parts:
            parts[0] = before + parts[0]
        written = self._json
        for cell, part in reversed(list(zip(self._cells, parts, strict=True))):
            code = self._unmask(part.removesuffix("\n"))
            if code != cell.code:
                source = cell.indented(code)
                start, end = cell.span
                written = written[:start] + _as_json(source, written[start:end]) + written[end:]
        return super().encode(written)

    def code_lines(self) -> Iterator[CodeLine]:
        file_line, counted_to = 1, 0
        for cell in self._cells:
            starts = self._string_starts(cell)
            for index, text in enumerate(_LINE.findall(cell.source)):
                start = starts[min(index, len(starts) - 1)]
                file_line += self._json.count("\n", counted_to, start)
                counted_to = start
                yield CodeLine(cell.number, index + 1, file_line, text.rstrip("\r\n"))

    def _string_starts(self, cell: _Cell) -> list[int]:
        """Where the JSON has each line of the cell, or all of them as one string."""
        strings = _JSON_STRING.finditer(self._json, *cell.span)
        return [string.start() for string in strings] or [cell.span[0]]

    def place(self, finding: Finding) -> Finding:
        """The line in the file is that of the JSON; the message says which cell."""
        earlier = [cell for cell in self._cells if cell.first_line <= finding.line]
        if not earlier:
            return replace(finding, line=1, column=1)
        cell = earlier[-1]
        above = "\n".join([*cell.masked.split("\n")[: finding.line - cell.first_line], ""])
        index = self._unmask(above).count("\n")
        starts = self._string_starts(cell)
        start = starts[min(index, len(starts) - 1)]
        return replace(
            finding,
            line=self._json.count("\n", 0, start) + 1,
            column=start - self._json.rfind("\n", 0, start) + len(cell.indent) + finding.column,
            message=in_cell(cell.number, index + 1, finding.message),
        )


def _as_json(source: str, old: str) -> str:
    """The source in the old value's layout, with unchanged lines escaped as they were."""
    strings = list(_JSON_STRING.finditer(old))
    spelled = {json.loads(string[0]): string[0] for string in strings}

    def quoted(text: str) -> str:
        written = spelled.get(text) or json.dumps(text, ensure_ascii=old.isascii())
        return written.encode(errors="backslashreplace").decode()  # half a surrogate pair

    if old.startswith('"'):
        return quoted(source)
    if not (source and strings):
        return json.dumps(_LINE.findall(source))
    opening, closing = old[: strings[0].start()], old[strings[-1].end() :]
    separator = old[strings[0].end() : strings[1].start()] if strings[1:] else "," + opening[1:]
    return opening + separator.join(map(quoted, _LINE.findall(source))) + closing
