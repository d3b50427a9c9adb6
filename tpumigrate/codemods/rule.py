"""What a rule is."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from tpumigrate.config.rules import RuleInfo
from tpumigrate.editing.editor import Editor

Handler = TypeVar("Handler", bound=Callable[[Editor, Any], None])


class Stage(IntEnum):
    IMPORTS = 0
    """Decides what `tf` stands for, which every later spelling depends on."""
    CODE = 1
    NAMES = 2
    """Replaces the names that no earlier rule has claimed."""
    LEFTOVERS = 3


@dataclass(eq=False)
class Rule(RuleInfo):
    stage: Stage = Stage.CODE
    only_respells: bool = False
    """It changes only comments, or how names are imported and spelled, which the analysis sees
    through. So in a file with plain imports it leaves no work for another pass."""
    _handlers: list[tuple[Callable[[Editor], Iterable[Any]], Callable[[Editor, Any], None]]] = (
        field(default_factory=list, repr=False)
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
                    file.splice.causes = frozenset()
                    handler(file, node)
