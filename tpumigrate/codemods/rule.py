"""What a rule is."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeVar

from tpumigrate.findings import Kind
from tpumigrate.rewriting.suppression import selects
from tpumigrate.settings import Settings, Target

if TYPE_CHECKING:
    from tpumigrate.rewriting.editor import Editor

Handler = TypeVar("Handler", bound=Callable[["Editor", Any], None])


class Stage(IntEnum):
    IMPORTS = 0
    """Decides what `tf` stands for, which every later spelling depends on."""
    CODE = 1
    NAMES = 2
    """Replaces the names that no earlier rule has claimed."""
    LEFTOVERS = 3


@dataclass(eq=False)
class Rule:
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
    stage: Stage = Stage.CODE
    _handlers: list[tuple[Callable[[Editor], Iterable[Any]], Callable[[Editor, Any], None]]] = (
        field(default_factory=list, repr=False)
    )

    def is_enabled(self, settings: Settings) -> bool:
        return (
            settings.target in self.targets
            and selects(settings.select or ["ALL"], self.name, self.kind)
            and not selects(settings.ignore, self.name, self.kind)
        )

    def on(self, *kinds: type[ast.AST]) -> Callable[[Handler], Handler]:
        """Call `handler(file, node)` for each node of these types; `ast.Module` is once a file."""
        return self._register(lambda file: (n for kind in kinds for n in file.module.nodes(kind)))

    def on_call(self, *names: str) -> Callable[[Handler], Handler]:
        """For each call of one of these, named as by `Module.api_name`."""
        return self._register(lambda file: (c for n in names for c in file.module.calls.get(n, ())))

    def on_method(self, *names: str) -> Callable[[Handler], Handler]:
        """For each call `anything.name(...)`."""
        return self._register(
            lambda file: (c for name in names for c in file.module.method_calls.get(name, ()))
        )

    def _register(self, find: Callable[[Editor], Iterable[Any]]) -> Callable[[Handler], Handler]:
        def decorate(handler: Handler) -> Handler:
            self._handlers.append((find, handler))
            return handler

        return decorate


def run_rules(rules: Iterable[Rule], file: Editor) -> None:
    """A handler that a family of rules shares runs once."""
    owners: dict[object, Rule] = {}
    for rule in rules:
        for find, handler in rule._handlers:
            if owners.setdefault(handler, rule) is rule:
                for node in find(file):
                    handler(file, node)
