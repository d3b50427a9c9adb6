"""Reads a file as Python 3 text, or says why it cannot be."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.tree import TooDeep
from tpumigrate.files import python2
from tpumigrate.files.document import Document, Unreadable
from tpumigrate.files.notebook import Notebook
from tpumigrate.findings import Finding, display_path


class Source(NamedTuple):
    """A file as it was read."""

    path: Path
    data: bytes
    document: Document
    python2_line: int | None = None
    """Where Python 3 first refused the text, if it had to be converted from Python 2."""

    def place(self, finding: Finding) -> Finding:
        """From a position in the document's text to one in the file on disk."""
        return replace(self.document.place(finding), path=display_path(self.path))


def read_source(path: Path, data: bytes | None) -> tuple[Source, Module]:
    """Reads the path unless `data` is given."""
    kind = Notebook if path.suffix == ".ipynb" else Document
    try:
        if (path.stat().st_size if data is None else len(data)) > kind.max_bytes:
            raise Unreadable(f"it is larger than the limit of {kind.max_bytes // 10**6} MB")
        data = path.read_bytes() if data is None else data
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None
    document = kind(data)
    try:
        return Source(path, data, document), Module(path, document.text)
    except (TooDeep, ValueError) as error:
        raise Unreadable(str(error)) from None
    except SyntaxError as error:
        line, column, message = error.lineno or 1, error.offset or 1, error.msg
    if converted := python2.convert(document.text):
        try:
            return Source(path, data, document, line), Module(path, converted)
        except (SyntaxError, TooDeep):
            pass
    at = document.place(Finding("", line, column, "", "file", "manual", message))
    raise Unreadable(at.message, at.line, at.column)
