"""The part of data flow that remembers answers, ends cycles and counts steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tpumigrate.analysis.placement.flow.limits import (
    VALUE_DEPTH,
    VALUE_OVERRUNS,
    VALUE_STEPS,
    VALUE_STEPS_LATER,
    Limits,
)
from tpumigrate.analysis.placement.flow.values import CallSite, File, Frame, Term, Value
from tpumigrate.analysis.placement.summary import nodes
from tpumigrate.analysis.placement.summary.nodes import Call, Expr
from tpumigrate.analysis.project import Project

Answer = TypeVar("Answer")

_LEADS_FURTHER = {
    *(nodes.Name, nodes.Parameter, nodes.Import, nodes.Attribute, nodes.Call, nodes.Definition),
    *(nodes.Either, nodes.Subscript, nodes.Unpacked, nodes.Element, nodes.OtherPart),
}
_UNDER_WAY = object()
_MISSING = object()


class Evaluator(ABC):
    def __init__(self, project: Project, files: Mapping[Path, File]) -> None:
        self.project, self.files = project, files
        self.limits = Limits()
        self.parameters_read: dict[nodes.Scope, set[str]] = {}
        """By function, the parameters whose arguments have mattered to some answer."""
        self.steps = self._depth = self._overruns = 0
        self.compared_strings: set[str] = set()
        """Those that have decided a condition."""
        self.is_incomplete = False
        """Whether the question under way has met a cycle or a limit, and so may lack values."""
        self._incomplete: list[tuple[dict[Any, Any], object]] = []

    @abstractmethod
    def follow(self, expr: Expr, frame: Frame) -> Iterable[Value]:
        """One step from an expression towards its values."""

    @abstractmethod
    def imported(self, dotted: str, importer: File) -> list[Value]:
        """The values of a dotted name, if it leads into the project."""

    def values(self, expr: Expr | None, frame: Frame) -> list[Value]:
        """Everything that the expression can be, as far as the project's code shows."""
        if expr is None:
            return []
        if type(expr) not in _LEADS_FURTHER:
            return [Term(expr, frame)]
        if type(expr) is nodes.Import and expr.dotted.startswith("tf."):
            return [Term(expr, frame)]
        if type(known := frame.cache.get(expr)) is list:
            return known
        found = self.answer(
            frame.cache, expr, lambda: [*dict.fromkeys(self.follow(expr, frame))], []
        )
        return [Term(nodes.UNKNOWN, frame)] if found is None else found

    def terms(self, expr: Expr | None, frame: Frame) -> list[Term]:
        return [value for value in self.values(expr, frame) if isinstance(value, Term)]

    def calls(self, expr: Expr | None, frame: Frame) -> list[CallSite]:
        """The calls that can have made the expression's value, and that lead out of the project."""
        terms = self.terms(expr, frame)
        return [CallSite(call, where) for call, where in terms if isinstance(call, Call)]

    def returned(self, frame: Frame) -> list[Value]:
        return [value for expr in frame.scope.returns for value in self.values(expr, frame)]

    def answer(
        self, cache: dict[Any, Any], key: object, compute: Callable[[], Answer], in_cycle: Any
    ) -> Answer | None:
        """`compute()`, cached; `in_cycle` if it is already under way; None beyond the limits.

        What is computed after a cycle or a limit was met may lack values, so it is remembered
        only until the outermost question has its answer.
        """
        known = cache.get(key, _MISSING)
        if known is _UNDER_WAY:
            self.is_incomplete = True
            return in_cycle
        if known is not _MISSING:
            return known
        self.steps = self.steps + 1 if self._depth else 0
        self._overruns += self.steps == VALUE_STEPS
        allowed = VALUE_STEPS if self._overruns <= VALUE_OVERRUNS else VALUE_STEPS_LATER
        if self.steps > allowed or self._depth > VALUE_DEPTH:
            self.limits.reached = self.is_incomplete = True
            return None
        cache[key] = _UNDER_WAY
        self._depth += 1
        try:
            found = cache[key] = compute()
        except Exception:
            del cache[key]
            raise
        finally:
            self._depth -= 1
            if self.is_incomplete:
                if key in cache and (self._depth or self.limits.reached):
                    self._incomplete.append((cache, key))
                if not self._depth:
                    self._forget_incomplete()
        return found

    def _forget_incomplete(self) -> None:
        for cache, key in self._incomplete:
            del cache[key]
        self._incomplete.clear()
        self.is_incomplete = False
