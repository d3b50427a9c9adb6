"""From a path to a parsed module, or to the reason why not."""

from dataclasses import dataclass, replace
from pathlib import Path

from tpumigrate.analysis.module import Module, Reexports
from tpumigrate.analysis.tree import TooDeep
from tpumigrate.files import python2
from tpumigrate.files.document import Document, Unreadable
from tpumigrate.files.notebook import Notebook
from tpumigrate.findings import Finding, display_path


@dataclass
class Source:
    data: bytes
    document: Document
    module: Module
    python2_line: int | None = None
    """Where Python 3 first refused the text, if `module` was converted from Python 2."""

    def place(self, findings: list[Finding], converted: bool = True) -> list[Finding]:
        """From positions in the module to positions in the file on disk."""
        if self.python2_line and converted:
            lines = python2.original_lines(self.document.text, self.module.text)
            findings = [replace(f, line=lines[min(f.line, len(lines)) - 1]) for f in findings]
        path = display_path(self.module.path)
        return [replace(self.document.place(finding), path=path) for finding in findings]


def read_source(path: Path, data: bytes | None, reexports: Reexports | None = None) -> Source:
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
        return Source(data, document, Module(path, document.text, reexports))
    except (TooDeep, ValueError) as error:
        raise Unreadable(str(error)) from None
    except SyntaxError as error:
        refusal = error
    if converted := python2.convert(document.text):
        try:
            return Source(data, document, Module(path, converted, reexports), refusal.lineno)
        except (SyntaxError, TooDeep):
            pass
    at = Finding("", refusal.lineno or 1, refusal.offset or 1, "", "file", "manual", refusal.msg)
    at = document.place(at)
    raise Unreadable(at.message, at.line, at.column)
