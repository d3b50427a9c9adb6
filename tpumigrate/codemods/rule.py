"""What a rule is."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from tpumigrate.analysis.module import Module
from tpumigrate.config.rules import RuleInfo
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.splice import Causes

Handler = TypeVar("Handler", bound=Callable[[Editor, Any], None])
_Index = Callable[[Module], Mapping[Any, Sequence[ast.AST]]]
_NO_CAUSES: Causes = frozenset()


class _Registered(NamedTuple):
    """A handler, and the keys under which one of a module's indexes lists its nodes."""

    nodes_by_key: _Index
    keys: Sequence[object]
    handler: Callable[[Editor, Any], None]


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
    _handlers: list[_Registered] = field(default_factory=list, repr=False)

    def on(self, *kinds: type[ast.AST]) -> Callable[[Handler], Handler]:
        """Call `handler(file, node)` for each node of these types; `ast.Module` is once a file."""
        return self._register(attrgetter("by_type"), kinds)

    def on_call(self, *names: str) -> Callable[[Handler], Handler]:
        """For each call of one of these, named as by `Module.api_name`."""
        return self._register(attrgetter("calls"), names)

    def on_method(self, *names: str) -> Callable[[Handler], Handler]:
        """For each call `anything.name(...)`."""
        return self._register(attrgetter("method_calls"), names)

    def _register(self, index: _Index, keys: Sequence[object]) -> Callable[[Handler], Handler]:
        def decorate(handler: Handler) -> Handler:
            self._handlers.append(_Registered(index, keys, handler))
            _handlers_of.cache_clear()
            return handler

        return decorate


def run_rules(rules: Iterable[Rule], file: Editor) -> None:
    module, splice = file.module, file.splice
    for index, keys, handler in _handlers_of(*rules):
        nodes = index(module)
        for key in keys:
            if key in nodes:
                for node in nodes[key]:
                    splice.causes = _NO_CAUSES
                    handler(file, node)


@lru_cache
def _handlers_of(*rules: Rule) -> list[_Registered]:
    """A handler that a family of rules shares is listed once."""
    owners: dict[object, Rule] = {}
    return [
        registered
        for rule in rules
        for registered in rule._handlers
        if owners.setdefault(registered.handler, rule) is rule
    ]
