"""`# tpumigrate: ignore[rule]` on a line, and `# tpumigrate: ignore-file[rule]` anywhere."""

import io
import re
import tokenize
from collections.abc import Iterable, Iterator

from tpumigrate.config.rules import RuleInfo, selects
from tpumigrate.config.settings import Settings

_DIRECTIVE = re.compile(r"#\s*tpumigrate:\s*ignore(-file)?(?![\w-])(?:\[([^\]]*)\])?")


class Suppressions:
    def __init__(self, text: str, is_python: bool = True) -> None:
        self._by_line: dict[int, list[str]] = {}
        if "tpumigrate:" not in text:
            return
        lines = io.StringIO(text, newline=None)
        for line, comment in _comments(lines) if is_python else enumerate(lines, 1):
            if match := _DIRECTIVE.search(comment):
                selectors = re.findall(r"[\w-]+", match[2] or "ALL")
                self._by_line.setdefault(0 if match[1] else line, []).extend(selectors)

    def allow(self, rule: RuleInfo, settings: Settings, lines: Iterable[int] = ()) -> bool:
        """Whether the rule is on, and no comment switches it off for the file or on these lines."""
        ignored = [selector for line in (0, *lines) for selector in self._by_line.get(line, ())]
        return rule.is_enabled(settings) and not selects(ignored, rule.name, rule.kind)


def _comments(lines: io.StringIO) -> Iterator[tuple[int, str]]:
    tokens = tokenize.generate_tokens(lines.readline)
    return ((token.start[0], token.string) for token in tokens if token.type == tokenize.COMMENT)
