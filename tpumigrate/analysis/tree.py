"""A syntax tree, walked once so that nodes can be found by type and climbed from."""

import ast
import contextlib
import symtable
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

# libcst's parser ends the process near 10,000 levels; real code stays under 100.
MAX_DEPTH = 1_500
_TOO_SHORT_TO_CRASH = 50_000

_LEAF_FIELDS = {"ctx", "op", "ops", "arg", "module", "type_comment", "conversion", "level"}
_GROUPS = ast.AST.__subclasses__()
_CHILD_FIELDS = {
    kind: tuple(field for field in kind._fields if field not in _LEAF_FIELDS)
    for kind in [*_GROUPS, *(kind for group in _GROUPS for kind in group.__subclasses__())]
} | {ast.alias: ()}


class TooDeep(Exception):
    def __str__(self) -> str:
        return f"code is nested more than {MAX_DEPTH:,} levels deep; split the longest expression"


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # old escapes such as "\d" are not ours to report
        try:
            if sys.version_info < (3, 11) and len(text) > _TOO_SHORT_TO_CRASH:
                with contextlib.suppress(SyntaxError):  # there, only this checks the depth
                    symtable.symtable(text, "source", "exec")
            return ast.parse(text)
        except (RecursionError, MemoryError):
            raise TooDeep from None


class Tree:
    def __init__(self, text: str) -> None:
        self.root = parse(text)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.by_type: dict[type, list[Any]] = defaultdict(list)
        self.loads: dict[str, list[ast.Name]] = defaultdict(list)
        """By identifier, the names that are not assigned to."""
        self._binders: dict[str, list[ast.AST]] = defaultdict(list)
        """By identifier, the assigned names. `Scopes` adds parameters, imports and the like."""
        self.stored_attributes: list[ast.Attribute] = []
        """Those that are assigned to."""
        self.method_calls: dict[str, list[ast.Call]] = {}
        """Calls of the form `anything.name(...)`, by that name."""
        level: list[ast.AST] = [self.root]
        for _ in range(MAX_DEPTH):
            level = self._index(level)
            if not level:
                return
        raise TooDeep

    def _index(self, level: list[Any]) -> list[ast.AST]:
        """Record one level of nodes and return the next. The hottest loop in the tool."""
        parents, by_type, loads, binders = self.parents, self.by_type, self.loads, self._binders
        name, attribute, constant, call = ast.Name, ast.Attribute, ast.Constant, ast.Call
        store = ast.Store
        below: list[ast.AST] = []
        for node in level:
            kind = type(node)
            by_type[kind].append(node)
            if kind is name:  # with the next three, two in three of all nodes
                (binders if type(node.ctx) is store else loads)[node.id].append(node)
            elif kind is attribute:
                if type(node.ctx) is store:
                    self.stored_attributes.append(node)
                parents[child := node.value] = node
                below.append(child)
            elif kind is call:
                if type(callee := node.func) is attribute:
                    self.method_calls.setdefault(callee.attr, []).append(node)
                for child in [callee, *node.args, *node.keywords]:
                    parents[child] = node
                    below.append(child)
            elif kind is not constant:
                for field in _CHILD_FIELDS[kind]:
                    value = getattr(node, field)
                    for child in value if type(value) is list else (value,):
                        if type(child) in _CHILD_FIELDS:
                            parents[child] = node
                            below.append(child)
        return below

    def nodes(self, kind: type[Node]) -> list[Node]:
        """Every node of exactly this type: outer before inner, not in source order."""
        return self.by_type.get(kind, [])

    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        """Every import statement, in source order."""
        return self._imports

    @cached_property
    def _imports(self) -> list[ast.Import | ast.ImportFrom]:
        statements: list[ast.Import | ast.ImportFrom] = [*self.nodes(ast.Import)]
        return sorted([*statements, *self.nodes(ast.ImportFrom)], key=position)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while (parent := self.parents.get(node)) is not None:
            yield parent
            node = parent

    def contains(self, outer: ast.AST, node: ast.AST) -> bool:
        return outer is node or outer in self.ancestors(node)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that holds this one."""
        parent = self.parents[statement]
        blocks = (getattr(parent, field, ()) for field in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if isinstance(block, list) and statement in block)

    def function_of(self, node: ast.AST) -> ast.AST | None:
        """The function whose body holds the node; None if it runs at import."""
        if self.parents.get(node) is self.root:
            return None
        for parent in self.ancestors(node):
            if isinstance(parent, ast.Lambda) and node is parent.body:
                return parent
            is_function = isinstance(parent, ast.FunctionDef | ast.AsyncFunctionDef)
            if is_function and isinstance(node, ast.stmt):
                return parent
            node = parent
        return None


def position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end_position(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


def argument(call: ast.Call, index: int | None, keyword: str) -> ast.expr | None:
    """What a call passes for a parameter, by keyword or (unless `index` is None) by position."""
    for passed in call.keywords:
        if passed.arg == keyword:
            return passed.value
    if index is None or index >= len(call.args):
        return None
    unpacks = any(isinstance(passed, ast.Starred) for passed in call.args[: index + 1])
    return None if unpacks else call.args[index]


def unpacks_arguments(call: ast.Call) -> bool:
    starred = any(isinstance(passed, ast.Starred) for passed in call.args)
    return starred or any(passed.arg is None for passed in call.keywords)


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None
