"""A definition's statements as assignments, with what the user wrote on one line on one line."""

import ast
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tpumigrate.keras_model.graph.nodes import WEIGHT_OPS, Node
from tpumigrate.keras_model.structure.definitions import Definition
from tpumigrate.keras_model.translation.code import Statement
from tpumigrate.keras_model.writing.constructors import Constructors

Expression = list[str | Node]
ALWAYS = "True"
_MAX_WIDTH = 76  # Of an expression that takes in another.


@dataclass(eq=False)
class Assignment:
    results: list[Node]
    expression: Expression
    name: str | None  # The user's, for its first result.
    condition: str = ALWAYS
    loop: str = ""  # The header of the loop that it is the body of.
    carried: Node | None = None  # That loop's first input.
    otherwise: Node | None = None  # The result where the condition is false.
    may_move: bool = True
    calls_layer: bool = False
    needs_line: bool = False  # Whether the definition's own code gave its result that name.

    @property
    def reads(self) -> list[Node]:
        return [part for part in self.expression if isinstance(part, Node)]


def source(expression: Expression, name_of: Callable[[Node], str]) -> str:
    """Parsing drops the parentheses that are not needed."""
    text = "".join(part if isinstance(part, str) else name_of(part) for part in expression)
    return ast.unparse(ast.parse(text, mode="eval"))


def _users_name(statement: Statement, depth: int) -> tuple[str | None, bool]:
    """The result's name in the outermost function, of those written into the definition.

    Also whether it deserves a line. A small helper's own names do not.
    """
    result, path = statement.results[0], statement.path
    if not path:  # It unpacks an argument.
        keys = (each.value for each in statement.literals if each.meaning == "key")
        names = (*keys, *(each[0] for each in result.names.values()))
        return next((name for name in names if isinstance(name, str)), None), False
    functions = [at for at, block in enumerate(path[:depth]) if block.kind == "function"]
    blocks = path[max(functions, default=0) :]
    block = next((block for block in blocks if block in result.names), None)
    if block:
        return result.names[block][0], block is blocks[0] or not depth
    inner = (result.names[block][0] for block in result.path[len(path) :] if block in result.names)
    return next(inner, None), False


def assignments(
    definition: Definition, names: dict[Definition, str], constructors: Constructors
) -> list[Assignment]:
    prefix, depth = "self." * definition.is_layer, len(definition.variant.pattern.path)
    attributes = Counter(line.attribute for line in definition.lines)
    found = []
    for line in definition.lines:
        statement = line.statement
        code, called = statement.code, f"self.{line.attribute}"
        loop = f"for _ in range({line.turns.written(prefix)}):" if line.turns else ""
        if statement.function:
            called = names[statement.function.callee]
            code = (
                ", ".join([code[:-1], *map(_literally, constructors.arguments(line, prefix))]) + ")"
            )
        elif statement.member and statement.member.stack:
            loop, called = f"for layer in {called}:", "layer"
        expression: Expression = []
        for text, kind, number in re.findall(r"(?s)(\0.*?\0|[^$#@\0]+)|([$#@])(\d*)", code):
            if kind == "$":
                expression.append(statement.inputs[int(number)])
            elif kind == "#":
                expression.append(f"({line.literals[int(number)].written(prefix)})")
            else:
                expression.append(text.strip("\0") or called)
        name, needs_line = _users_name(statement, depth)
        each = Assignment(statement.results, expression, name, line.present.written(prefix), loop)
        each.carried = None if statement.carried is None else statement.inputs[statement.carried]
        each.needs_line, each.calls_layer = needs_line, statement.code.startswith("@(")
        each.otherwise = definition.variant.passed_on(statement)
        # A layer has to be called before its weights are read.
        each.may_move = not (statement.member and attributes[line.attribute] > 1)
        found.append(each)
        if statement.results[0].op == "ByMode" and each.condition == ALWAYS:
            _only_when_training(found, definition)
    return found


def _only_when_training(found: list[Assignment], definition: Definition) -> None:
    """Put the last assignment under `if training:`, with those before it that serve only that."""
    *earlier, choice = found
    if len(choice.reads) != 2:
        return
    (when_training, otherwise), statements = choice.reads, definition.variant.pattern.statements
    guarded = [choice]
    for each, statement in zip(earlier[::-1], statements[: len(earlier)][::-1], strict=True):
        inside = {result for assignment in guarded for result in assignment.results}
        readers = [s.results[0] for s in statements if {*each.results} & {*s.inputs}]
        # A layer makes its weights in the model's first call, which does not train.
        has_weights = statement.member and statement.member.variables
        is_needed_anyway = {otherwise, *definition.variant.outputs}.intersection(each.results)
        if has_weights or is_needed_anyway or each.loop or each.condition != ALWAYS:
            break
        if not inside.issuperset(readers):
            break
        guarded.append(each)
    for each in guarded if guarded[1:] else ():
        each.condition, each.otherwise = "training", None
        choice.expression, choice.otherwise = [when_training], otherwise


def _literally(text: str) -> str:
    """Marks text in which $, # and @ mean nothing."""
    return f"\0{text}\0"


def _is_attribute(assignment: Assignment) -> bool:
    """Whether it merely names a weight."""
    is_weight = any(result.op in WEIGHT_OPS for result in assignment.results)
    return is_weight and not assignment.reads


def merged(assignments: list[Assignment], last: Assignment) -> list[Assignment]:
    """Write each weight, and each result that needs no line, into the expression that reads it."""
    everything = [each for each in [*assignments, last] if not _is_attribute(each)]
    for weight in filter(_is_attribute, assignments):
        for assignment in everything:
            assignment.expression = _with(weight, assignment)
    reads = Counter(node for each in everything for node in each.reads)
    reads.update(
        each.otherwise for each in everything if each.condition == "training" and each.otherwise
    )
    names = {result: each.name for each in assignments for result in each.results}

    def likely_name(node: Node) -> str:
        return names.get(node) or next((each[0] for each in node.names.values()), "inputs")

    kept: list[Assignment] = []
    for assignment in everything:
        for earlier in kept[::-1]:
            result = earlier.results[0]
            if result in assignment.reads and _may_merge(earlier, assignment, reads[result]):
                joined = _with(earlier, assignment)
                width = len(source(joined, likely_name)) + len(assignment.name or "")
                is_item = assignment.expression == [result] or assignment.expression[0] == "{"
                if width <= _MAX_WIDTH or is_item:
                    assignment.expression = joined
                    if assignment.otherwise is result:
                        assignment.otherwise = earlier.otherwise
                    kept.remove(earlier)
                else:
                    earlier.name = earlier.name or assignment.name
        kept.append(assignment)
    return kept


def _with(earlier: Assignment, later: Assignment) -> Expression:
    inner: Expression = ["(", *earlier.expression, ")"]
    parts = (inner if part is earlier.results[0] else [part] for part in later.expression)
    return [part for each in parts for part in each]


def _may_merge(earlier: Assignment, later: Assignment, reads: int) -> bool:
    is_alone = len(earlier.results) == reads == 1 and earlier.may_move
    is_plain = not earlier.loop and not later.loop and earlier.condition == later.condition
    is_returned = not later.results and later.expression == earlier.results
    # A name that is assigned again at once says nothing. A layer keeps its line, but for a reshape.
    is_renamed = earlier.name == later.name
    is_passing = is_renamed and not (earlier.calls_layer or later.calls_layer)
    if any(result.op == "Reshape" for result in later.results):
        is_passing = is_renamed or not later.needs_line
    return is_alone and is_plain and (is_returned or is_passing or not earlier.needs_line)
