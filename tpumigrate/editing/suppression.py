"""`# tpumigrate: ignore[rule]` on a line, and `# tpumigrate: ignore-file[rule]` anywhere."""

import io
import re
import tokenize
from collections.abc import Iterable

from tpumigrate.config.rules import RuleInfo, selects
from tpumigrate.config.settings import Settings

_DIRECTIVE = re.compile(r"#\s*tpumigrate:\s*ignore(-file)?(?![\w-])(?:\[([^\]]*)\])?")


class Suppressions:
    def __init__(self, text: str) -> None:
        self._by_line: dict[int, list[str]] = {}
        if "tpumigrate:" not in text:
            return
        for token in tokenize.generate_tokens(io.StringIO(text, newline=None).readline):
            if token.type == tokenize.COMMENT and (match := _DIRECTIVE.search(token.string)):
                selectors = re.findall(r"[\w-]+", match[2] or "ALL")
                self._by_line.setdefault(0 if match[1] else token.start[0], []).extend(selectors)

    def allow(self, rule: RuleInfo, settings: Settings, lines: Iterable[int] = ()) -> bool:
        """Whether the rule is on, and no comment switches it off for the file or on these lines."""
        ignored = (self._by_line.get(line, ()) for line in (0, *lines))
        return rule.is_enabled(settings) and not any(
            selects(selectors, rule.name, rule.kind) for selectors in ignored
        )
