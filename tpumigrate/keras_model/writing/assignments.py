"""A definition's statements as assignments, with the user's names for their results."""

import ast
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tpumigrate.keras_model.graph.nodes import Node
from tpumigrate.keras_model.structure.definitions import Definition
from tpumigrate.keras_model.translation.code import Statement
from tpumigrate.keras_model.writing.constructors import Constructors

Expression = list[str | Node]
ALWAYS = "True"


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
    if len(guarded) > 1:
        for each in guarded:
            each.condition, each.otherwise = "training", None
        choice.expression, choice.otherwise = [when_training], otherwise


def _literally(text: str) -> str:
    """Marks text in which $, # and @ mean nothing."""
    return f"\0{text}\0"
