"""Put back on one line what the user wrote on one line."""

import re
from collections import Counter

from tpumigrate.keras_model.graph.nodes import WEIGHT_OPS, Node
from tpumigrate.keras_model.translation.spelling import RESERVED_VARIABLES, fresh, snake_case
from tpumigrate.keras_model.writing.assignments import Assignment, Expression, source

_WIDTH = 76  # What a method's line leaves for a name and an expression, or for wrapped arguments.


def merged(assignments: list[Assignment], last: Assignment) -> list[Assignment]:
    """Write each weight, and each result that needs no line, into the expression that reads it."""
    everything = [each for each in [*assignments, last] if not _is_attribute(each)]
    for weight in filter(_is_attribute, assignments):
        for assignment in everything:
            assignment.expression = _with(weight, assignment)
    reads = Counter(node for each in everything for node in each.reads)
    guarded = (each for each in everything if each.condition == "training")
    reads.update(each.otherwise for each in guarded if each.otherwise)
    layout, kept = _Layout(assignments), list[Assignment]()
    for assignment in everything:
        for earlier in kept[::-1]:
            result = earlier.results[0]
            if result not in assignment.reads or not _may_merge(earlier, assignment, reads[result]):
                continue
            if layout.has_room(earlier, assignment):
                assignment.expression = _with(earlier, assignment)
                if assignment.otherwise is result:
                    assignment.otherwise = earlier.otherwise
                kept.remove(earlier)
            else:
                earlier.name = earlier.name or assignment.name
        kept.append(assignment)
    return kept


def _is_attribute(assignment: Assignment) -> bool:
    """Whether it merely names a weight."""
    return any(result.op in WEIGHT_OPS for result in assignment.results) and not assignment.reads


def _with(earlier: Assignment, later: Assignment) -> Expression:
    inner: Expression = ["(", *earlier.expression, ")"]
    parts = (inner if part is earlier.results[0] else [part] for part in later.expression)
    return [part for each in parts for part in each]


def _may_merge(earlier: Assignment, later: Assignment, reads: int) -> bool:
    if len(earlier.results) != 1 or reads != 1 or not earlier.may_move:
        return False
    if earlier.loop or later.loop or earlier.condition != later.condition:
        return False
    is_all_returned = not later.results and later.expression[:1] == later.reads == earlier.results
    if not earlier.needs_line or is_all_returned:
        return True
    # A name that is only assigned again says nothing. A layer keeps its line, but for a reshape.
    if any(result.op == "Reshape" for result in later.results):
        return earlier.name == later.name or not later.needs_line
    if earlier.results[0].op in ("Reshape", "ExpandDims") and not later.calls_layer:
        before = earlier.results[0].inputs[0].names.values()
        if any(earlier.name in names for names in before):
            return True
    return earlier.name == later.name and not (earlier.calls_layer or later.calls_layer)


class _Layout:
    """Guesses how the formatter will break a line, before the names are chosen."""

    def __init__(self, assignments: list[Assignment]) -> None:
        self._names = {result: each.name for each in assignments for result in each.results[:1]}

    def has_room(self, earlier: Assignment, later: Assignment) -> bool:
        if later.expression == earlier.results or later.expression[0] == "{":
            return True
        lines = self._lines(_with(earlier, later), later)
        is_lookup = any(node.op == "Argument" for node in earlier.reads)
        return lines == 1 or (is_lookup and lines == self._lines(later.expression, later))

    def _lines(self, expression: Expression, assignment: Assignment) -> int:
        text = source(expression, self._name)
        if len(text) + len(", ".join(map(self._name, assignment.results))) <= _WIDTH:
            return 1
        return 3 if len(re.sub(r"^[\w.]+\(|\)$", "", text)) <= _WIDTH else 4  # 4 stands for more.

    def _name(self, node: Node) -> str:
        known = (
            self._names.get(node),
            node.attrs.get("name"),
            *(n[0] for n in node.names.values()),
        )
        return fresh(snake_case(next(filter(None, known), "inputs")), RESERVED_VARIABLES)
