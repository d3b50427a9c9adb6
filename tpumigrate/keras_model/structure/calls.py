"""The tree of the calls, scopes and loop turns in which the statements were made."""

import itertools
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from tpumigrate.keras_model.graph.nodes import Block, Node, Path
from tpumigrate.keras_model.translation.code import Statement


@dataclass(eq=False)
class Call:
    """One run of a block of the user's code."""

    path: Path
    parts: "list[Call | Statement]"
    outputs: list[Node]  # What is read after it.
    scope: Block | None = None  # The variable scope that it stands for.
    statements: list[Statement] = field(default_factory=list)  # Once its parts are folded.
    folded: list[Statement] | None = None  # What stands for it in its caller.

    @property
    def block(self) -> Block:
        return self.path[-1]

    @property
    def code(self) -> Hashable:
        """The same for all runs of one block."""
        return code_of(self.block)

    @property
    def children(self) -> "list[Call]":
        return [part for part in self.parts if isinstance(part, Call)]

    @property
    def inputs(self) -> list[Node]:
        made = {result for statement in self.statements for result in statement.results}
        read = (source for statement in self.statements for source in statement.inputs)
        inputs = [source for source in dict.fromkeys(read) if source not in made]
        return sorted(inputs, key=self._position) if self.path else inputs

    def _position(self, source: Node) -> int:
        """Among the parameters of the user's function."""
        order, names = self.block.variables, source.names.get(self.block, [""])
        return order.index(names[0]) if names[0] in order else len(order)

    @property
    def scope_name(self) -> str:
        """Without the number that it has in a loop."""
        name = self.scope.name if self.scope else ""
        return re.sub(r"[_-]?\d+$", "", name.rpartition("/")[2])

    def walk(self) -> "Iterator[Call]":
        for child in self.children:
            yield child
            yield from child.walk()

    def has_members(self) -> bool:
        return any(p.has_members() if isinstance(p, Call) else p.member for p in self.parts)


def code_of(block: Block) -> Hashable:
    return block.kind, block.file, block.first_line, block.kind == "function" and block.name


def call_tree(statements: list[Statement], outputs: list[Node]) -> Call:
    last_read = {source: at for at, each in enumerate(statements) for source in each.inputs}
    last_read |= dict.fromkeys(outputs, len(statements))

    def grow(path: Path, numbered: list[tuple[int, Statement]]) -> Call:
        parts: list[Call | Statement] = []
        for inner, run in itertools.groupby(numbered, lambda each: each[1].path[: len(path) + 1]):
            inside = list(run)
            parts += [each for _, each in inside] if inner == path else [grow(inner, inside)]
        end = numbered[-1][0] if numbered else 0
        results = (result for _, statement in numbered for result in statement.results)
        call = Call(path, parts, [each for each in results if last_read.get(each, 0) > end])
        if path:
            _take_scope(call)
        return call

    root = grow((), list(enumerate(statements)))
    root.outputs = outputs
    return root


def _take_scope(call: Call) -> None:
    """A function or a loop that makes all its layers in one scope is that scope."""
    if call.block.kind == "scope":
        call.scope = call.block
        return
    owners = [p for p in call.parts if (p.has_members() if isinstance(p, Call) else p.member)]
    if len(owners) == 1 and isinstance(owners[0], Call) and owners[0].block.kind == "scope":
        at = call.parts.index(owners[0])
        call.parts[at : at + 1] = owners[0].parts
        call.scope = owners[0].block
