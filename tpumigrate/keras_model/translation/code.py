"""Statements whose constants are kept apart from their text, so that equal blocks can be found."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tpumigrate.keras_model.graph.nodes import Node, Path, Variable


class Source(str):
    """A value that is written as it stands, and not quoted."""


POLICY = Source("POLICY")  # The module's dtype policy, where the original computes in bfloat16.


class Literal(NamedTuple):
    meaning: str  # The name for it, should it become an argument.
    value: Any


@dataclass(eq=False)
class Construction:
    """A call that makes a layer, a weight, an initializer or a regularizer."""

    callee: Any  # Its name, or a `Definition`.
    arguments: dict[str, Any] = field(default_factory=dict)  # Values, and other constructions.
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def form(self) -> Hashable:
        """All but the values."""
        named = self.arguments.items()
        return self.callee, tuple((n, isinstance(v, Construction) and v.form) for n, v in named)

    def values(self, prefix: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
        for name, value in self.arguments.items():
            if isinstance(value, Construction):
                yield from value.values((*prefix, name))
            else:
                yield (*prefix, name), value

    @property
    def identity(self) -> Hashable:
        return self.form, repr(list(self.values()))


@dataclass(eq=False)
class Member:
    """What a layer's `__init__` makes: a weight, a stock layer, one of our own, or a list."""

    name: str
    construction: Construction
    is_named: bool = False  # Whether the user chose the name.
    weights: dict[str, Variable] = field(default_factory=dict)  # A weight's own role is "".
    parts: dict[str, "Member"] | None = None  # Those of one of our own layers, by attribute.
    scope: str = ""  # The variable scope that such a layer stands for.
    stack: list["Member"] | None = None

    @property
    def variables(self) -> list[Variable]:
        inner = self.stack or (self.parts or {}).values()
        return [*self.weights.values(), *(v for member in inner for v in member.variables)]

    @property
    def identity(self) -> Hashable:
        """Two members that are made alike for the same variables are one layer, called twice."""
        variables = tuple(self.variables)
        return (self.construction.identity, variables) if variables else self


@dataclass(eq=False)
class Statement:
    """`code` has $0 for the first input, #0 for the first literal, and @ for what is called."""

    code: str
    inputs: list[Node]
    literals: list[Literal]
    results: list[Node]
    path: Path
    line: int
    member: Member | None = None
    function: Construction | None = None  # One of our own, with its arguments other than tensors.
    carried: int | None = None  # In a loop, the input that each turn takes from the one before.
    turns: int = 0  # Of a loop that calls the same thing each time.

    @property
    def follows_training(self) -> bool:
        return "training" in self.code.replace("training=", "")

    def place(self, depth: int) -> tuple[int, ...]:
        """The lines that lead to it from the block at that depth."""
        return (*(block.called_at for block in self.path[depth:]), self.line)

    @property
    def form(self) -> Hashable:
        """All but its tensors and its constants."""
        made = self.member.construction if self.member else self.function
        is_stack = bool(self.member and self.member.stack)
        return self.code, made and made.form, len(self.results), self.carried, is_stack
