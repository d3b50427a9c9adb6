"""A class or a function of the module: what the runs of one variant have in common."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from tpumigrate.keras_model.graph.nodes import WEIGHT_OPS, Node
from tpumigrate.keras_model.structure.parameters import Parameters, Slot, explain
from tpumigrate.keras_model.structure.variants import Fit, Variant
from tpumigrate.keras_model.translation.code import Construction, Member, Statement
from tpumigrate.keras_model.translation.spelling import RESERVED_ATTRIBUTES, fresh, snake_case

ArgumentPath = tuple[str, ...]  # Such as ("kernel_initializer", "stddev").


@dataclass(eq=False)
class Line:
    """A statement of the pattern, with a slot for each of its constants."""

    statement: Statement
    literals: list[Slot]
    present: Slot  # Whether a run has it.
    arguments: dict[ArgumentPath, Slot] = field(default_factory=dict)  # Of what it makes or calls.
    # For a loop: its number of turns, or else the arguments in which the layers of its list differ.
    turns: Slot | None = None
    columns: list[ArgumentPath] = field(default_factory=list)
    attribute: str = ""
    makes_member: bool = False  # Not if an earlier line has made it.

    @property
    def slots(self) -> list[Slot]:
        return [*self.arguments.values(), *self.literals, *filter(None, [self.turns]), self.present]


class Definition:
    def __init__(self, variant: Variant, name: str) -> None:
        self.variant, self.name = variant, name
        self.lines = [
            _line(statement, [fit.statements[at] for fit in variant.fits])
            for at, statement in enumerate(variant.pattern.statements)
        ]
        _name_conditions(self.lines)
        sizes = [fit.call.block.sizes if fit.call.path else {} for fit in variant.fits]
        slots = [slot for line in self.lines for slot in line.slots]
        self.parameters: Parameters = explain(slots, sizes)
        taken = set(self.parameters.names)
        if self.is_layer:
            _name_repeated_formulas(self.lines, taken)
        _name_attributes(self.lines, taken, variant.fits)

    @property
    def is_layer(self) -> bool:
        return any(line.statement.member for line in self.lines)

    @property
    def follows_training(self) -> bool:
        return any(line.statement.follows_training for line in self.lines)

    @property
    def identity(self) -> Hashable:
        """Equal for two that are written alike, but for the names of their tensors."""
        if self.parameters.values:
            return self
        numbers = {node: at for at, node in enumerate(self.variant.inputs)}
        parts: list[Hashable] = []
        for line in self.lines:
            statement, values = line.statement, repr([slot.value for slot in line.slots])
            inputs = tuple(numbers[source] for source in statement.inputs)
            parts.append((statement.form, line.attribute, values, inputs))
            for result in statement.results:
                numbers[result] = len(numbers)
        return tuple(parts), tuple(numbers[output] for output in self.variant.outputs)

    def parts_of(self, fit: Fit) -> dict[str, Member]:
        pairs = zip(self.lines, fit.statements, strict=True)
        made = ((line, theirs.member) for line, theirs in pairs if theirs and line.makes_member)
        return {line.attribute: member for line, member in made if member}

    @property
    def returned(self) -> list[Node]:
        """A caller that needs one of its weights reads the attribute."""
        outputs = self.variant.outputs
        return [each for each in outputs if each.op not in WEIGHT_OPS] or outputs

    def use(self, run: int, same_as: "Definition") -> list[Statement]:
        """The statements that stand for one run. They call `same_as`, which may be this one."""
        fit, call = self.variant.fits[run], self.variant.fits[run].call
        given = [fit.values.get(source) for source in self.variant.inputs]
        inputs = [source for source in given if source]
        numbers = iter(range(len(inputs)))
        arguments = [f"${next(numbers)}" if source else "None" for source in given]
        arguments += ["training=training"] * self.follows_training
        unread = list(call.outputs)
        results = [_take(fit.values[output], unread) for output in self.returned]
        code = f"@({', '.join(arguments)})"
        statement = Statement(code, inputs, [], results, call.path[:-1], call.block.called_at)
        made = Construction(same_as, self.parameters.arguments(run), self.parameters.defaults)
        if not self.is_layer:
            statement.function = made
            return [statement]
        name = call.scope_name if is_telling(call.scope_name) else ""
        scope = (call.scope or call.block).scope
        statement.member = Member(
            name or self.name, made, bool(name), {}, self.parts_of(fit), scope
        )
        reads = [
            replace(
                statement,
                code=f"@.{line.attribute}{line.statement.code[1:]}",
                inputs=[],
                results=[weight],
            )
            for line in self.lines
            if (weight := fit.values.get(line.statement.results[0])) in unread
        ]
        return [statement, *reads]


def is_telling(scope_name: str) -> bool:
    return snake_case(scope_name) not in ("self", "x", "model")


def _take(value: Node, unread: list[Node]) -> Node:
    """The value if this run's caller reads it, and else a stand-in."""
    if value not in unread:
        return Node("Unread")
    unread.remove(value)
    return value


def _line(pattern: Statement, runs: list[Statement | None]) -> Line:
    present = {run: statement for run, statement in enumerate(runs) if statement}
    owner = snake_case(pattern.member.name) if pattern.member else ""
    literals = [
        Slot(literal.meaning, {run: each.literals[at].value for run, each in present.items()})
        for at, literal in enumerate(pattern.literals)
    ]
    line = Line(pattern, literals, Slot("", {run: run in present for run in range(len(runs))}))
    rows = {run: _argument_rows(statement) for run, statement in present.items()}
    for path in _argument_rows(pattern)[0]:
        if any(len({repr(row[path]) for row in table}) > 1 for table in rows.values()):
            line.columns.append(path)
        else:
            values = {run: table[0][path] for run, table in rows.items()}
            line.arguments[path] = Slot(path[-1], values, owner)
    if line.columns:
        tables = {run: [_cells(row, line.columns) for row in table] for run, table in rows.items()}
        line.turns = Slot("settings", dict(tables), owner)
    elif pattern.carried is not None:
        counts = {run: each.turns or len(rows[run]) for run, each in present.items()}
        line.turns = Slot("count", dict(counts), owner)
    return line


def _cells(row: dict[ArgumentPath, Any], columns: list[ArgumentPath]) -> Any:
    return tuple(row[path] for path in columns) if len(columns) > 1 else row[columns[0]]


def _argument_rows(statement: Statement) -> list[dict[ArgumentPath, Any]]:
    """The arguments of each thing that a statement makes or calls."""
    if member := statement.member:
        return [dict(each.construction.values()) for each in member.stack or [member]]
    return [dict(statement.function.values()) if statement.function else {}]


def _name_conditions(lines: list[Line]) -> None:
    """The statements that come and go together are named for the last of them."""
    names = {}
    for line in lines:
        statement = line.statement
        op = statement.results[0].op
        subject = statement.function.callee.name if statement.function else op
        subject = (
            statement.member.name if statement.member else subject.replace("AddV2", "residual")
        )
        if statement.member or op == "AddV2" or repr(line.present.values) not in names:
            names[repr(line.present.values)] = f"use_{snake_case(subject)}"
    for line in lines:
        line.present.meaning = names[repr(line.present.values)]


def _name_repeated_formulas(lines: list[Line], taken: set[str]) -> None:
    by_formula: dict[str, list[Slot]] = {}
    for slot in (slot for line in lines for slot in line.literals):
        if not slot.is_fixed and slot.formula != "{0}":
            by_formula.setdefault(slot.written(), []).append(slot)
    for slots in (slots for slots in by_formula.values() if len(slots) > 1):
        taken.add(name := fresh(slots[0].meaning, taken | RESERVED_ATTRIBUTES))
        for slot in slots:
            slot.attribute = name


def _name_attributes(lines: list[Line], taken: set[str], fits: list[Fit]) -> None:
    first: dict[Hashable, Line] = {}
    for line in lines:
        if member := line.statement.member:
            line.makes_member = first.setdefault(member.identity, line) is line
    wanted = {line: _attribute(line.statement.member, taken) for line in first.values()}
    counts, numbers = Counter(wanted.values()), Counter[str]()
    for line, name in wanted.items():
        numbers[name] += 1
        if counts[name] > 1:
            runs = [fit.statements[lines.index(line)] for fit in fits]
            name = _numbered_scope(runs) or f"{name}_{numbers[name]}"
        line.attribute = fresh(name, taken)
        taken.add(line.attribute)
    for line in lines:
        if member := line.statement.member:
            line.attribute = first[member.identity].attribute


def _numbered_scope(runs: list[Statement | None]) -> str | None:
    """The user's own number, as in fire2, if all runs share it. Another would mislead."""
    members = [statement.member for statement in runs if statement and statement.member]
    scope, *others = {snake_case(member.scope.rpartition("/")[2]) for member in members}
    is_numbered = re.fullmatch(rf"{snake_case(members[0].name)}_?\d+", scope)
    return scope if is_numbered and not others else None


def _attribute(member: Member | None, taken: set[str]) -> str:
    assert member
    name = snake_case(member.name)
    if name in RESERVED_ATTRIBUTES or name in taken:
        return (
            f"{name}_{'weight' if '' in member.weights else 'block' if member.stack else 'layer'}"
        )
    return name
