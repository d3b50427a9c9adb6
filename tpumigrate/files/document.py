"""A file's bytes as Python text, and the way back."""

import io
import tokenize

from tpumigrate.config.settings import Version
from tpumigrate.findings import Finding


class Unreadable(Exception):
    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.message, self.line, self.column = message, line, column


class Document:
    """A Python source file. Its line ends stay in the text, so they need no restoring."""

    max_bytes = 10_000_000
    version_hint: Version | None = None

    def __init__(self, data: bytes) -> None:
        try:
            self.encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            self.text = data.decode(self.encoding)
        except UnicodeDecodeError as error:
            raise Unreadable(
                f"it is not valid {error.encoding}; add a `# coding:` line or save it as UTF-8",
                line=data.count(b"\n", 0, error.start) + 1,
            ) from None
        except (SyntaxError, LookupError) as error:
            raise Unreadable(
                f"{error}; save it as UTF-8, or correct its `# coding:` line"
            ) from None

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding)

    def place(self, finding: Finding) -> Finding:
        """From a position in `text` to one in the file."""
        return finding
