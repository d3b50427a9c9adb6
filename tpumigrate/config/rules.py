"""A rule's description, and how settings switch it on and off."""

from collections.abc import Iterable
from dataclasses import dataclass

from tpumigrate.config.settings import Settings, Target
from tpumigrate.findings import Finding, Kind, Status


def selects(selectors: Iterable[str], rule: str, kind: str) -> bool:
    """A selector is a rule's name, the start of one up to a hyphen, a kind, or `ALL`."""
    return any(s in (rule, kind, "ALL") or rule.startswith(f"{s}-") for s in selectors)


@dataclass(eq=False)
class RuleInfo:
    name: str
    kind: Kind
    summary: str
    """One line, for `--list-rules`."""
    explanation: str
    """Markdown: the cause, and what the rule does about it."""
    before: str = ""
    """A whole program that the rule has something to say about; a test migrates it."""
    after: str = ""
    """What `before` becomes when this rule alone runs; empty if it only reports."""
    errors: tuple[str, ...] = ()
    """Word for word, the constant parts of the errors that the rule prevents."""
    unsafe: str | None = None
    """How the fix can change behaviour. If given, it waits for `--unsafe-fixes`."""
    targets: tuple[Target, ...] = ("estimator", "keras")

    def finding(self, status: Status, message: str, line: int = 1, column: int = 1) -> Finding:
        """A finding that has no path yet."""
        return Finding("", line, column, self.name, self.kind, status, message)

    def is_enabled(self, settings: Settings) -> bool:
        return (
            settings.target in self.targets
            and (not settings.select or selects(settings.select, self.name, self.kind))
            and not (settings.ignore and selects(settings.ignore, self.name, self.kind))
        )
