"""What an expression can turn out to be."""

from __future__ import annotations

import marshal
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.placement.answer import Placement
from tpumigrate.analysis.placement.expressions import Expr, Scope
from tpumigrate.analysis.placement.outline import Outline, called_name


class File:
    def __init__(self, path: Path, outline: Outline, is_tf1: bool) -> None:
        self.path, self.outline, self.is_tf1 = path, outline, is_tf1
        self.placement = Placement()
        self._frames: dict[int, Frame] = {}

    @cached_property
    def scopes(self) -> list[Scope]:
        return [Scope(*parts) for parts in marshal.loads(self.outline.scopes)]

    @cached_property
    def calls(self) -> dict[str, list[tuple[Expr, int]]]:
        """By the name that is called, with the number of the scope that calls it."""
        found: dict[str, list[tuple[Expr, int]]] = {}
        for number, scope in enumerate(self.scopes):
            for call in scope.calls:
                found.setdefault(called_name(call), []).append((call, number))
        return found

    def frame(self, number: int) -> Frame:
        """A scope as it is under any caller."""
        if number not in self._frames:
            scope = self.scopes[number]
            outer = self.frame(scope.parent) if number else None
            self._frames[number] = Frame(self, scope, outer)
        return self._frames[number]


@dataclass(eq=False, slots=True)
class Frame:
    """One run of a scope."""

    file: File
    scope: Scope
    outer: Frame | None
    arguments: dict[str, Term] | None = None
    """None if the caller is not known."""
    receiver: Instance | None = None
    caller: Term | None = None
    read_arguments: bool = False
    known: dict[int, tuple[Expr, list[Value]]] = field(default_factory=dict)
    """By the expression's `id`; it is kept, so that no other can take that."""


class Term(NamedTuple):
    """An expression and where it stands. As a value, one that cannot be followed further."""

    expr: Expr
    frame: Frame


@dataclass(eq=False, slots=True)
class Function:
    file: File
    scope: Scope
    outer: Frame
    receiver: Instance | None = None
    presets: tuple[Term, ...] = ()
    """The calls of `functools.partial` that wrap it, the innermost first."""


@dataclass(eq=False, slots=True)
class Class:
    body: Frame


@dataclass(eq=False, slots=True)
class Instance:
    body: Frame
    """Of its class."""
    made_by: Term | None
    frames: dict[int, Frame] = field(default_factory=dict)
    """Of the methods that set its attributes, by the `id` of their scopes."""


Value = Term | Function | Class | Instance


def bind(function: Function, call: Term | None, *given: Expr, **named: Expr) -> Frame:
    """The frame of a call in the source, or of one that TensorFlow makes with `given`."""
    scope, outer = function.scope, function.outer
    by_position: list[Term] = []
    arguments: dict[str, Term] = {}
    for source in (*function.presets, call) if call else function.presets:
        _, _, args, keywords, _ = source.expr
        by_position += [Term(arg, source.frame) for arg in args[source is not call :]]
        arguments.update((key, Term(value, source.frame)) for key, value in keywords.items())
    by_position += [Term(expr, outer) for expr in given]
    arguments.update((key, Term(expr, outer)) for key, expr in named.items())
    names = scope.parameters[bool(function.receiver) : scope.positional]
    for name, term in zip(names, by_position, strict=False):
        if term.expr[0] == "star":
            arguments["*"] = term
            break
        arguments.setdefault(name, term)
    if rest := by_position[len(names) :]:
        arguments["*"] = Term(("seq", [term.expr for term in rest]), rest[-1].frame)
    return Frame(function.file, scope, outer, arguments, function.receiver, call)


def other_keywords(frame: Frame) -> list[Value]:
    """The value of a `**keywords` parameter: a dict for each frame that its items come from."""
    dicts: dict[Frame, Expr] = {}
    for key, (expr, source) in (frame.arguments or {}).items():
        if key != "*" and key not in frame.scope.parameters:
            _, keys, items = dicts.setdefault(source, ("dict", [], []))
            keys.append(("star",) if key == "**" else ("const", key))
            items.append(expr)
    return [Term(expr, source) for source, expr in (dicts or {frame: ("dict", [], [])}).items()]
