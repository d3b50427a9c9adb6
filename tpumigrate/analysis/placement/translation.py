"""Turns syntax nodes into the outline's expressions."""

import ast
from abc import ABC, abstractmethod
from typing import Any

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement import vocabulary
from tpumigrate.analysis.placement.answer import span
from tpumigrate.analysis.placement.expressions import UNKNOWN, Expr, Scope, initial_value, last_name
from tpumigrate.analysis.placement.guards import value_on_tpu

_FOLLOWED_KEYWORDS = vocabulary.JIT_KEYWORDS | vocabulary.FUNCTION_KEYWORDS
_LONGEST_KEY = 40


class Translator(ABC):
    """Adds the calls that it meets, and the names to ask about, to the current scope."""

    scope: Scope

    def __init__(self, module: Module) -> None:
        self.module, self.imported = module, module.import_roots
        self.comprehended: dict[str, Expr] = {}

    @abstractmethod
    def _function(self, node: ast.Lambda) -> Expr: ...

    @abstractmethod
    def assign(self, target: Any, value: Expr, line: int, end: int) -> None: ...

    def _probe(self, expr: Expr | None, levels: int = 2) -> None:
        """Ask about the names in an expression, and about those that they were computed from."""
        match expr:
            case ("name", name, _):
                self.scope.probes.append(expr)
                for value, _, _ in self.scope.assigned.get(name, [])[-1:] if levels else ():
                    self._probe(value, levels - 1)
            case ("math" | "test" | "seq" | "either", parts):
                for part in parts:
                    self._probe(part, levels)
            case ("call", _, args, keywords, _):
                self._probe(("seq", [*args, *keywords.values()]), levels)
            case ("item", base, _):
                self._probe(base, levels)

    def each(self, nodes: Any) -> list[Expr]:
        return list(map(self.expr, nodes))

    def expr(self, node: Any) -> Expr:
        kind = type(node)
        if kind is ast.Name:
            if node.id in self.imported and (name := self.module.api_name(node)):
                return "import", name
            return self.comprehended.get(node.id) or ("name", node.id, node.lineno)
        if kind is ast.Constant:
            value = node.value
            return "const", value[:_LONGEST_KEY] if type(value) is str else value
        if kind is ast.Attribute:
            root = node.value
            while type(root) is ast.Attribute:
                root = root.value
            is_imported = type(root) is ast.Name and root.id in self.imported
            if is_imported and (name := self.module.api_name(node)):
                return "import", name
            return "attr", self.expr(node.value), node.attr
        if kind is ast.Call:
            return self._call(node)
        if kind is ast.Compare:
            return "test", self.each([node.left, *node.comparators])
        if kind is ast.BinOp:
            operands = []
            while type(node) is ast.BinOp:  # a long sum is too deep to marshal as it is
                operands.append(node.right)
                node = node.left
            return "math", self.each([node, *reversed(operands)])
        if kind is ast.List or kind is ast.Tuple:
            return "seq", self.each(node.elts)
        if kind is ast.Subscript:
            return "item", self.expr(node.value), self.expr(node.slice)
        return self._rarer(node)

    def _call(self, node: ast.Call) -> Expr:
        callee = self.expr(node.func)
        keywords = {}
        for keyword in node.keywords:
            keywords[keyword.arg or "**"] = self.expr(keyword.value)
        call = "call", callee, [*map(self.expr, node.args)], keywords, span(node)
        if (
            callee[0] != "import"
            or not callee[1].startswith("tf.")
            or last_name(callee) in vocabulary.FOLLOWED
            or not _FOLLOWED_KEYWORDS.isdisjoint(keywords)
        ):
            self.scope.calls.append(call)
            if last_name(callee) in vocabulary.MAKES_VARIABLE:
                self._probe(initial_value(call))
        return call

    def _rarer(self, node: ast.expr) -> Expr:
        match node:
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
                return "const", -number
            case ast.UnaryOp():
                return "math", (self.expr(node.operand),)
            case ast.Slice():
                if node.lower and node.upper and not isinstance(node.lower, ast.Constant):
                    self._probe(("seq", self.each([node.lower, node.upper])))
                return ("slice",)
            case ast.Dict():
                keys = [self.expr(key) if key else ("star",) for key in node.keys]
                return "dict", keys, self.each(node.values)
            case ast.BoolOp():
                return "either", self.each(node.values)
            case ast.IfExp():
                on_tpu = value_on_tpu(node.test)
                if on_tpu is None:
                    return "either", self.each([node.body, node.orelse])
                return self.expr(node.body if on_tpu else node.orelse)
            case ast.Lambda():
                return self._function(node)
            case ast.Starred():
                return "star", self.expr(node.value)
            case ast.NamedExpr():
                value = self.expr(node.value)
                self.assign(node.target, value, node.lineno - 1, 0)
                return value
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
        return UNKNOWN

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Expr:
        outside = self.comprehended
        for loop in node.generators:
            element = "element", self.expr(loop.iter)
            self.comprehended = dict(self.comprehended)
            if isinstance(loop.target, ast.Name):
                self.comprehended[loop.target.id] = element
            for number, part in enumerate(getattr(loop.target, "elts", ())):
                self.comprehended[getattr(part, "id", "")] = "part", element, number
        each = self.expr(node.value if isinstance(node, ast.DictComp) else node.elt)
        self.comprehended = outside
        return "many", each
