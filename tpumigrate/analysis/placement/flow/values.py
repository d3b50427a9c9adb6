"""What an expression can turn out to be, and the context in which it is evaluated."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tpumigrate.analysis.placement.result import Place, Placement
from tpumigrate.analysis.placement.summary import Summary
from tpumigrate.analysis.placement.summary.nodes import Assignment, Call, Expr, Scope, last_name
from tpumigrate.analysis.placement.summary.splitting import OUTLINE


class File:
    """One file during one run of the analysis. The summary is only read."""

    def __init__(self, path: Path, summary: Summary, is_tf1: bool) -> None:
        self.path, self.summary, self.is_tf1 = path, summary, is_tf1
        self.placement = Placement()
        self.imported: dict[str, object] = {}
        """What the dotted names that it imports have turned out to be."""
        self._frames: dict[Scope, Frame] = {}
        self._calls: dict[int, dict[str, list[CallSite]]] = {}

    @cached_property
    def module_frame(self) -> Frame:
        return Frame(self, self.summary.parts[OUTLINE][0], None)

    def frame(self, scope: Scope) -> Frame:
        """The frame of a scope whose caller is not known."""
        if scope.parent is None:
            return self.module_frame
        if scope not in self._frames:
            self._frames[scope] = Frame(self, scope, self.frame(scope.parent))
        return self._frames[scope]

    def frames_near(self, lines: list[int]) -> Iterator[Frame]:
        """Those of every scope in the parts that hold these lines."""
        parts = self.summary.parts_at(lines)
        return (self.frame(scope) for part in parts for scope in self.summary.parts[part])

    def attribute_assignments(self, owner: Scope, name: str) -> list[Assignment]:
        """What the methods of a class assign to one attribute of `self`."""
        first, _, last, _ = owner.span
        setters = self.summary.parts_at(self.summary.setters.get(name, ()))
        parts = (part for part in setters if first <= part <= last)
        methods = [*owner.functions, *(self.summary.parts[part][0] for part in parts)]
        return [each for method in methods for each in method.attributes.get(name, ())]

    def calls_any(self, *names: str) -> bool:
        return any(name in self.summary.calls for name in names)

    def calls_of(self, name: str, lines: list[int] | None = None) -> Iterator[CallSite]:
        """The calls whose callee's name ends so, and those that give it to `functools.partial`.

        With `lines`, only the parts that hold those are searched.
        """
        lines = self.summary.calls.get(name) if lines is None else lines
        for part in self.summary.parts_at(lines) if lines else ():
            if part not in self._calls:
                by_name = self._calls[part] = {}
                for frame in map(self.frame, self.summary.parts[part]):
                    for call in frame.scope.calls:
                        is_partial = call.called == "partial" and call.args
                        called = last_name(call.args[0]) if is_partial else call.called
                        by_name.setdefault(called, []).append(CallSite(call, frame))
            yield from self._calls[part].get(name, ())


@dataclass(eq=False, slots=True)
class Frame:
    """One run of a module, a class's body or a function."""

    file: File
    scope: Scope
    outer: Frame | None
    """The run of the scope in which this one is defined."""
    arguments: dict[str, Term] | None = None
    """By parameter or keyword; None if the caller is not known."""
    receiver: Instance | None = None
    caller: CallSite | None = None
    extra_arguments: list[Term] | None = None
    """The positional ones that no named parameter is known to take."""
    depends_on_caller: bool = False
    """Set once the analysis has looked at an argument."""
    cache: dict[Any, Any] = field(default_factory=dict)
    """The values of its expressions, and other answers that hold for this run."""

    @property
    def place(self) -> Place:
        return self.file.placement.functions.get(self.scope.span, Place.HOST)

    def mark(self, place: Place) -> None:
        """Record that this frame's function runs there."""
        self.file.placement.functions[self.scope.span] = self.place | place

    def of_scope(self, scope: Scope) -> Frame:
        """This frame or one around it; for any other scope of the file, one with no caller."""
        frame: Frame | None = self
        while frame and frame.scope is not scope:
            frame = frame.outer
        return frame or self.file.frame(scope)


class Term(NamedTuple):
    """An expression in a frame. As a value, it is one that cannot be followed any further."""

    expr: Expr
    frame: Frame


class CallSite(NamedTuple):
    call: Call
    frame: Frame


@dataclass(eq=False, slots=True)
class Function:
    scope: Scope
    outer: Frame
    """The frame that defined it."""
    receiver: Instance | None = None
    """For a bound method, its `self`."""
    partials: tuple[CallSite, ...] = ()
    """The calls of `functools.partial` that wrap it, the innermost first."""


@dataclass(eq=False, slots=True)
class Class:
    body: Frame


@dataclass(eq=False, slots=True)
class Instance:
    class_body: Frame
    made_by: CallSite | None
    """The call of its class, if that is known."""
    method_frames: dict[Scope, Frame] = field(default_factory=dict)
    """The runs of the methods that set its attributes."""


Value = Term | Function | Class | Instance
