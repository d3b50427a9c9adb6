"""Group the runs of one block that a single class or function can stand for.

They may differ in their constants, and one may skip statements of another.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from tpumigrate.keras_model.graph.nodes import Node
from tpumigrate.keras_model.structure.calls import Call
from tpumigrate.keras_model.translation.code import Statement


@dataclass
class Fit:
    """How one run matches the longest, which is the pattern."""

    call: Call
    statements: list[Statement | None]  # For each of the pattern's. None where it is skipped.
    values: dict[Node, Node]  # For those of the pattern.


class Variant:
    def __init__(self, pattern: Call) -> None:
        self.pattern = pattern
        self.fits: list[Fit] = []
        self.inputs = pattern.inputs
        self._made_at = {r: at for at, s in enumerate(pattern.statements) for r in s.results}
        self._outputs = list(pattern.outputs)

    @property
    def outputs(self) -> list[Node]:
        return sorted(self._outputs, key=lambda output: self._made_at.get(output, -1))

    def passed_on(self, statement: Statement) -> Node | None:
        """The input that takes the place of a statement's result where it is skipped."""
        tensors = [n for n in statement.inputs if n.op not in ("Weight", "BatchSize")]
        if len(statement.results) != 1 or not tensors:
            return None
        return max(tensors, key=lambda source: self._made_at.get(source, -1))

    def admit(self, call: Call) -> bool:
        waiting = list(zip(_keys(call), call.statements, strict=True))
        aligned = [
            waiting.pop(0)[1] if waiting and waiting[0][0] == key else None
            for key in _keys(self.pattern)
        ]
        values = None if waiting else self._match_values(call, aligned)
        if values is None or not {*values.values()}.issuperset(call.outputs):
            return False
        if any(output not in values for output in self._outputs):
            return False
        returned = {values[output] for output in self._outputs}
        for output in (each for each in call.outputs if each not in returned):
            ours = [value for value in self._made_at if values.get(value) is output][-1]
            if any(ours not in fit.values for fit in self.fits):
                return False
            self._outputs.append(ours)
        self.fits.append(Fit(call, aligned, values))
        return True

    def _match_values(self, call: Call, aligned: list[Statement | None]) -> dict[Node, Node] | None:
        values: dict[Node, Node] = {}
        replaced: dict[Node, Node | None] = {}
        given = set(call.inputs)
        for ours, theirs in zip(self.pattern.statements, aligned, strict=True):
            if theirs is None:
                source = self.passed_on(ours)
                replaced |= dict.fromkeys(ours.results, source and replaced.get(source, source))
                continue
            for source, value in zip(ours.inputs, theirs.inputs, strict=True):
                origin = replaced.get(source, source)
                if origin in self.inputs and value in given:
                    values.setdefault(origin, value)
                if origin is None or values.get(origin) is not value:
                    return None
            values.update(zip(ours.results, theirs.results, strict=True))
        if self.inputs and self.inputs[0] not in values:
            return None  # Keras needs a tensor as a layer's first argument.
        return values | {old: values[new] for old, new in replaced.items() if new in values}


def _keys(call: Call) -> list[Hashable]:
    first_use: dict[Hashable, Hashable] = {}
    keys: list[Hashable] = []
    for statement in call.statements:
        place = statement.place(len(call.path))
        layer = statement.member and statement.member.identity
        shared_with = first_use.get(layer) if layer else None
        first_use.setdefault(layer, place)
        keys.append((place, statement.form, len(statement.inputs), shared_with))
    return keys


def variants(calls: list[Call]) -> list[Variant]:
    found: list[Variant] = []
    for call in sorted(calls, key=lambda call: (-len(call.statements), -len(call.inputs))):
        if not any(variant.admit(call) for variant in found):
            found.append(Variant(call))
            found[-1].admit(call)
    return found
