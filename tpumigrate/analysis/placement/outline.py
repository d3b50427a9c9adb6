"""Boils a file down to its scopes, and what each of them assigns, calls and returns."""

import ast
import marshal
from typing import Any, NamedTuple

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.answer import Span, span
from tpumigrate.analysis.placement.expressions import UNKNOWN, Expr, Scope, last_name
from tpumigrate.analysis.placement.guards import ends_on_tpu, value_on_tpu
from tpumigrate.analysis.placement.translation import Translator
from tpumigrate.analysis.scopes import bound_name, imported_name
from tpumigrate.names.replacements import api_name

_STARTS_TPU_WORK = (
    "TPUEst",
    "TPUTra",
    "TPUSt",
    "_compile",
    "trategy",
    "xla.",
    "tpu.r",
    "tpu.s",
    "tpu.b",
)


class Outline(NamedTuple):
    scopes: bytes
    """Marshalled, and unpacked only if the survey comes to this file."""
    called: frozenset[str]
    methods: frozenset[str]
    overwritten: frozenset[str]
    """Attributes that it sets on other objects than `self`."""
    may_start_tpu_work: bool


def outline(module: Module) -> Outline | None:
    starts = any(word in module.text for word in _STARTS_TPU_WORK)
    if not starts and module.path.stem.endswith("_test"):
        return None
    outliner = _Outliner(module)
    scopes = outliner.scopes
    called = frozenset(called_name(call) for scope in scopes for call in scope.calls)
    classes = [scope for scope in scopes if scope.kind == "class"]
    methods = frozenset(name for scope in classes for name in (*scope.assigned, *scope.fields))
    try:
        packed = marshal.dumps(list(map(tuple, scopes)))
    except ValueError:  # an expression about a thousand levels deep
        return None
    return Outline(packed, called, methods, frozenset(outliner.overwritten), starts)


def called_name(call: Expr) -> str:
    name = last_name(call[1])
    return last_name(call[2][0]) if name == "partial" and call[2] else name


class _Outliner(Translator):
    """Leaves out the branches that a TPU never takes."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.scopes: list[Scope] = []
        self.overwritten: set[str] = set()
        self.number = -1
        self._may_ask = any(word in module.text for word in ("tpu", "TPU", "Tpu", "xla", "XLA"))
        self._may_grow = "concat" in module.text
        self._open("module", "", (0, 0, 0, 0))
        self.block(module.root.body)

    def _open(self, kind: str, name: str, where: Span, positional: int = 0) -> None:
        self.scope = Scope(
            kind, name, where, self.number, [], positional, {}, [], [], {}, {}, [], [], [], [], []
        )
        self.number = len(self.scopes)
        self.scopes.append(self.scope)

    def _close(self) -> Expr:
        closed, self.number = self.number, self.scope.parent
        self.scope = self.scopes[self.number]
        return "def", closed

    def block(self, statements: list[Any], end: int = 0) -> None:
        """`end` is given if the block always runs, and so counts as part of the one around it."""
        end = end or (statements[-1].end_lineno if statements else 0)
        for node in statements:
            kind = type(node)
            if kind is ast.Assign:
                value = self.expr(node.value)
                for target in node.targets:
                    self.assign(target, value, node.end_lineno, end)
            elif kind is ast.Expr:
                if type(node.value) is ast.Call:
                    self._effect(self._call(node.value))
            elif kind is ast.Return:
                self.scope.returns.append(self.expr(node.value) if node.value else ("const", None))
            elif kind is ast.If:
                on_tpu = value_on_tpu(node.test) if self._may_ask else None
                if on_tpu is None:
                    self._switch(node)
                    self.block(node.body)
                    self.block(node.orelse)
                else:
                    self.block(node.body if on_tpu else node.orelse, end)
                    if ends_on_tpu(node):
                        return
            else:
                self._statement(node, end)

    def _statement(self, node: Any, end: int) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._bind(node.name, self._function(node), node.lineno, end)
            case ast.ClassDef():
                bases = self.each(node.bases)
                self._open("class", node.name, span(node))
                self.scope.bases.extend(bases)
                self.block(node.body)
                self._bind(node.name, self._close(), node.lineno, end)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    whole = alias.asname or isinstance(node, ast.ImportFrom)
                    name = imported_name(node, alias) if whole else bound_name(alias)
                    self._bind(bound_name(alias), ("import", api_name(name)), 0, 0)
            case ast.With():
                self._with(node, end)
            case ast.For():
                iterable = self.expr(node.iter)
                if self._may_grow:
                    self._probe(iterable)
                self.assign(node.target, ("element", iterable), node.lineno, 0)
                self.block(node.body + node.orelse)
            case ast.While():
                self._probe(self.expr(node.test))
                self.block(node.body + node.orelse)
            case ast.AugAssign():
                value = "math", (self.expr(node.target), self.expr(node.value))
                self.assign(node.target, value, node.end_lineno or 0, end)
            case ast.AnnAssign(value=ast.expr() as given):
                self.assign(node.target, self.expr(given), node.end_lineno or 0, end)
            case ast.Try():
                for part in (node, *node.handlers):
                    self.block(part.body)  # type: ignore[attr-defined]
                self.block(node.orelse + node.finalbody)
            case ast.Delete():
                self.each(node.targets)
            case ast.Match():
                for case in node.cases:
                    self.block(case.body)

    def _switch(self, node: ast.If) -> None:
        negated = isinstance(node.test, ast.UnaryOp) and isinstance(node.test.op, ast.Not)
        test = self.expr(node.test.operand if negated else node.test)  # type: ignore[attr-defined]
        is_parameter = test[0] == "name" and test[1] in self.scope.parameters
        if is_parameter or (test[0] == "attr" and last_name(test[1]) == "self"):
            for block, value in ((node.body, not negated), (node.orelse, negated)):
                if block:
                    lines = block[0].lineno, block[-1].end_lineno or 0
                    self.scope.switches.append((test, value, *lines))

    def _with(self, node: ast.With, end: int) -> None:
        for item in node.items:
            manager = self.expr(item.context_expr)
            name = last_name(manager[1]) if manager[0] == "call" else ""
            if name == "init_scope":  # lifts its block out of the computation
                return
            if name == "scope" and manager[1][0] == "attr":
                self.scope.strategy_scopes.append((manager[1][1], *span(node)[::2]))
            if item.optional_vars:
                self.assign(item.optional_vars, UNKNOWN, node.lineno, end)
        self.block(node.body, end)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Expr:
        taken = node.args
        names = [parameter.arg for parameter in taken.posonlyargs + taken.args]
        defaults = dict(zip(reversed(names), reversed(self.each(taken.defaults)), strict=False))
        positional = len(names)
        for parameter, default in zip(taken.kwonlyargs, taken.kw_defaults, strict=True):
            names.append(parameter.arg)
            if default:
                defaults[parameter.arg] = self.expr(default)
        for stars, rest in (("*", taken.vararg), ("**", taken.kwarg)):
            if rest:
                names.append(stars + rest.arg)
        decorators = self.each(getattr(node, "decorator_list", ()))
        self._open("function", getattr(node, "name", ""), span(node), positional)
        self.scope.parameters.extend(names)
        self.scope.defaults.update(defaults)
        self.scope.decorators.extend(decorators)
        if isinstance(node, ast.Lambda):
            self.scope.returns.append(self.expr(node.body))
        else:
            self.block(node.body)
        for result in self.scope.returns if self._may_grow else ():  # perhaps a loop's condition
            if result[0] == "test" or (result[0] == "call" and last_name(result[1]) == "less"):
                self._probe(result, 0)
        return self._close()

    def _bind(self, name: str, value: Expr, line: int, end: int) -> None:
        self.scope.assigned.setdefault(name, []).append((value, line, end))

    def assign(self, target: Any, value: Expr, line: int, end: int) -> None:
        kind = type(target)
        if kind is ast.Name:
            self._bind(target.id, value, line, end)
        elif kind is ast.Tuple or kind is ast.List:
            for number, part in enumerate(target.elts):
                self.assign(part, ("part", value, number), line, end)
        elif kind is ast.Subscript:
            self._add_to(self.expr(target.value), ("dict", [self.expr(target.slice)], [value]))
        elif kind is ast.Attribute and getattr(target.value, "id", None) == "self":
            self._add_to(self.expr(target), value)
        elif kind is ast.Attribute:
            self.overwritten.add(target.attr)

    def _add_to(self, holder: Expr, value: Expr) -> None:
        match holder:
            case ("name", name, line):
                self._bind(name, value, line, 0)
            case ("attr", ("name", "self", _), name):
                owner = self.scopes[self.scope.parent]
                owner.fields.setdefault(name, []).append((value, self.number))

    def _effect(self, expr: Expr) -> None:
        """What is put into a list or dict counts as one more value of its name."""
        match expr:
            case ("call", ("attr", holder, "append" | "insert"), [*_, added], _, _):
                self._add_to(holder, ("many", added))
            case ("call", ("attr", holder, "extend" | "update"), [added], _, _):
                self._add_to(holder, ("seq", [("star", added)]))
