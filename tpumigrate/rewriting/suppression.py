"""`# tpumigrate: ignore[rule]` on a line, and `# tpumigrate: ignore-file[rule]` anywhere."""

import io
import re
import tokenize
from collections.abc import Iterable

_DIRECTIVE = re.compile(r"#\s*tpumigrate:\s*ignore(-file)?(?![\w-])(?:\[([^\]]*)\])?")


def selects(selectors: Iterable[str], rule: str, kind: str) -> bool:
    """A selector is a rule's name, the start of one up to a hyphen, a kind, or `ALL`."""
    return any(s in (rule, kind, "ALL") or rule.startswith(f"{s}-") for s in selectors)


class Suppressions:
    def __init__(self, text: str) -> None:
        self._by_line: dict[int, list[str]] = {}
        if "tpumigrate:" not in text:
            return
        for token in tokenize.generate_tokens(io.StringIO(text, newline=None).readline):
            if token.type == tokenize.COMMENT and (match := _DIRECTIVE.search(token.string)):
                selectors = re.findall(r"[\w-]+", match[2] or "ALL")
                self._by_line.setdefault(0 if match[1] else token.start[0], []).extend(selectors)

    def covers(self, rule: str, kind: str, lines: Iterable[int]) -> bool:
        return any(selects(self._by_line.get(line, ()), rule, kind) for line in (0, *lines))
