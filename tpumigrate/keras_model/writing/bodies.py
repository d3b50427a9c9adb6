"""Give each tensor of a definition a name, and write its body."""

import ast
import itertools
from collections.abc import Iterable

from tpumigrate.keras_model.graph.nodes import Node
from tpumigrate.keras_model.translation.spelling import fresh, snake_case
from tpumigrate.keras_model.writing.assignments import ALWAYS, Assignment, source
from tpumigrate.keras_model.writing.constructors import indented

_USUAL_NAMES = {
    "BatchSize": "batch_size",
    "LengthMask": "mask",
    **{f"{kind}CrossEntropy": "losses" for kind in ("", "Binary", "Sparse")},
}


class Body:
    def __init__(
        self, inputs: dict[Node, str], assignments: list[Assignment], reserved: Iterable[str]
    ) -> None:
        """`inputs` have the names that they would like. The last assignment is the `return`."""
        self._assignments, self._reserved = assignments, set(reserved)
        self._groups = [
            list(run) for _, run in itertools.groupby(assignments, lambda a: a.condition)
        ]
        self._last_read: dict[Node, int] = {}
        for at, assignment in enumerate(assignments):
            self._last_read |= dict.fromkeys(assignment.reads, at)
        self._otherwise = {
            r: v for group in self._groups for r, v in self._fallbacks(group).items()
        }
        self._names: dict[Node, str] = {}
        for node, name in inputs.items():
            self._names[node] = fresh(snake_case(name), {*self._reserved, *self._names.values()})
        self.arguments = list(self._names.values())

    def _fallbacks(self, group: list[Assignment]) -> dict[Node, Node]:
        """For the results that are read after an `if`, what they are if it is not taken."""
        if group[0].condition == ALWAYS:
            return {}
        start, end = (self._assignments.index(each) for each in (group[0], group[-1]))
        replaced: dict[Node, Node | None] = {}
        for each in group:
            value = each.otherwise and replaced.get(each.otherwise, each.otherwise)
            replaced |= dict.fromkeys(each.results, value)
        later = [
            each for each in self._assignments[end + 1 :] if each.condition != group[0].condition
        ]
        read = {node for each in later for node in (*each.reads, each.otherwise)}
        found = {result: value for result, value in replaced.items() if value and result in read}
        for value in found.values():
            self._last_read[value] = max(self._last_read.get(value, start), start)
        return found

    def lines(self) -> list[str]:
        lines = []
        for group in self._groups:
            body = [line for assignment in group for line in self._write(assignment)]
            if group[0].condition == ALWAYS:
                lines += body
                continue
            results = (r for each in group for r in each.results if r in self._otherwise)
            pairs = [(self._names[r], self._names[self._otherwise[r]]) for r in results]
            copies = [(new, old) for new, old in pairs if new != old]
            lines += [f"if {group[0].condition}:", *indented(body)]
            if copies:
                new, old = (", ".join(side) for side in zip(*copies, strict=True))
                lines += ["else:", *indented([f"{new} = {old}"])]
        return lines

    def _write(self, assignment: Assignment) -> list[str]:
        at, name_of = self._assignments.index(assignment), self._names.__getitem__
        if not assignment.results:
            value = source(assignment.expression, name_of)
            is_tuple = isinstance(ast.parse(value, mode="eval").body, ast.Tuple)
            return [f"return {value[1:-1] if is_tuple else value}"]
        # A name is free again once its tensor has been read for the last time.
        busy = {name for node, name in self._names.items() if self._last_read.get(node, -1) > at}
        if assignment.loop:
            return self._write_loop(assignment, busy)
        value = source(assignment.expression, name_of)
        targets = ", ".join(self._name(result, assignment, busy) for result in assignment.results)
        return [f"{targets} = {value}"] if targets != value else []

    def _name(self, result: Node, assignment: Assignment, busy: set[str]) -> str:
        if result not in self._last_read:
            return "_"
        is_first = result is assignment.results[0]
        own = assignment.name if is_first else _any_name(result, assignment)
        tensors = (self._names[node] for node in assignment.reads if node.op != "BatchSize")
        freed = (name for name in tensors if name not in busy)
        before = self._names[self._otherwise[result]] if result in self._otherwise else None
        is_state = result.op == "Item" and result.inputs[0].op == "Layer" and not is_first
        default = "state" if is_state else _USUAL_NAMES.get(result.op) or next(freed, "x")
        wanted = before if before and before not in busy else snake_case(own or default)
        name = self._names[result] = fresh(wanted, busy | (self._reserved - {before}))
        busy.add(name)
        return name

    def _write_loop(self, loop: Assignment, busy: set[str]) -> list[str]:
        assert loop.carried
        first = self._names[loop.carried]
        busy |= {self._names[node] for node in loop.reads if node is not loop.carried}
        name = (
            first
            if first not in busy
            else fresh(snake_case(loop.name or "x"), busy | self._reserved)
        )
        self._names[loop.results[0]] = name
        value = source(loop.expression, lambda n: name if n is loop.carried else self._names[n])
        return [*[f"{name} = {first}"] * (name != first), loop.loop, f"    {name} = {value}"]


def _any_name(result: Node, assignment: Assignment) -> str | None:
    """The name that the function which names the first result has for another."""
    first = assignment.results[0].names
    same = (block for block, names in first.items() if names[0] == assignment.name)
    blocks = (block for block in (*same, *result.names) if block in result.names)
    return next((result.names[block][0] for block in blocks), None)
