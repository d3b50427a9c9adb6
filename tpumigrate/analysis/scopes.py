"""Python's scoping: which statements can have given a name its value."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from tpumigrate.analysis.tree import Tree, end_position, position

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


@dataclass(eq=False)
class Binding:
    """One place that gives a name a value."""

    name: str
    node: ast.AST
    """An `alias`, an `arg`, a stored `Name`, or a definition."""
    scope: ast.AST
    imported: str | None = None
    """For an import, the dotted name behind it; a relative one starts with dots."""
    value: ast.expr | None = None
    """For a plain `name = value`, the value."""


def imported_name(statement: ast.AST, alias: ast.alias) -> str:
    """What one entry of an import statement asks for, in full."""
    if not isinstance(statement, ast.ImportFrom):
        return alias.name
    module = f"{statement.module}." if statement.module else ""
    return "." * statement.level + module + alias.name


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


class Scopes(Tree):
    """Names are worked out one identifier at a time, when first asked for."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.loads: dict[str, list[ast.Name]] = defaultdict(list)
        self._binders: dict[str, list[ast.AST]] = defaultdict(list)
        self._bindings: dict[str, list[Binding]] = {}
        for name in self.nodes(ast.Name):
            (self._binders if type(name.ctx) is ast.Store else self.loads)[name.id].append(name)
        for parameter in self.nodes(ast.arg):
            self._binders[parameter.arg].append(parameter)
        for alias in self.nodes(ast.alias):
            self._binders[bound_name(alias)].append(alias)
        for kind in (*_FUNCTIONS, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar):
            for node in self.nodes(kind):
                if identifier := getattr(node, "name", None):
                    self._binders[identifier].append(node)
        for mapping in self.nodes(ast.MatchMapping):
            if mapping.rest:
                self._binders[mapping.rest].append(mapping)

    def mentions(self, identifier: str) -> bool:
        return identifier in self._binders or identifier in self.loads

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The module, class, function or comprehension in which the node is evaluated."""
        parents, inner = self.parents, node
        while (parent := parents.get(node)) is not None:
            if isinstance(parent, (*_FUNCTIONS, ast.ClassDef)):
                if isinstance(node, ast.stmt):
                    return parent
            elif isinstance(parent, ast.Lambda):
                if node is parent.body:
                    return parent
            elif isinstance(parent, _COMPREHENSIONS) and inner is not parent.generators[0].iter:
                return parent
            node, inner = parent, node
        return self.root

    def all_bindings(self, identifier: str) -> list[Binding]:
        """Every binding of the identifier in any scope, in source order."""
        if identifier not in self._bindings:
            nodes = sorted(self._binders.get(identifier, ()), key=position)
            self._bindings[identifier] = [self._bind(identifier, node) for node in nodes]
        return self._bindings[identifier]

    def binding_of(self, node: ast.alias | ast.Name) -> Binding:
        """The binding that an imported or assigned name makes."""
        identifier = node.id if isinstance(node, ast.Name) else bound_name(node)
        return next(binding for binding in self.all_bindings(identifier) if binding.node is node)

    def bindings(self, name: ast.Name) -> list[Binding]:
        """The bindings that can reach this use of a name."""
        return self.lookup(name.id, name)

    def lookup(self, identifier: str, at: ast.AST) -> list[Binding]:
        """The bindings that `identifier` would have if it were written at a node."""
        everywhere = self.all_bindings(identifier)
        if not everywhere or (len(everywhere) == 1 and everywhere[0].scope is self.root):
            return everywhere
        scope = start = self.scope_of(at)
        while True:
            if self._declarations.get((scope, identifier)) is ast.Global:
                scope = self.root
            here = [binding for binding in everywhere if binding.scope is scope]
            if isinstance(scope, ast.ClassDef):  # seen only from its own body, once assigned
                here = [b for b in here if scope is start and self._precedes(b, at)]
            if here or scope is self.root:
                return self._reaching(here, at) if scope is start and len(here) > 1 else here
            scope = self.scope_of(scope)

    def uses(self, binding: Binding) -> list[ast.Name]:
        return [name for name in self.loads.get(binding.name, ()) if binding in self.bindings(name)]

    def _precedes(self, binding: Binding, at: ast.AST) -> bool:
        return end_position(binding.value or binding.node) <= position(at)

    def _reaching(self, bindings: list[Binding], at: ast.AST) -> list[Binding]:
        """Drop the bindings that straight-line code has overwritten or not yet made."""
        around = [at, *self.ancestors(at)]
        loops = [node for node in around if isinstance(node, _LOOPS)]
        reaching: list[Binding] = []
        for binding in bindings:
            statement = self.statement_of(binding.node)
            if self.function_of(binding.node) is not self.function_of(at):
                if not isinstance(binding.node, ast.arg):
                    return bindings  # assigned through `global`, at any time
                reaching.append(binding)
            elif not self._precedes(binding, at):
                if any(self.contains(loop, statement) for loop in loops):
                    reaching.append(binding)
            elif (
                isinstance(statement, ast.Assign | ast.Import | ast.ImportFrom)
                and statement not in around
                and any(node in self.block_of(statement) for node in around)
            ):
                reaching = [binding]
            else:
                reaching.append(binding)
        return reaching or bindings

    @cached_property
    def _declarations(self) -> dict[tuple[ast.AST, str], type]:
        statements: list[ast.Global | ast.Nonlocal] = [*self.nodes(ast.Global)]
        return {
            (self.scope_of(statement), identifier): type(statement)
            for statement in [*statements, *self.nodes(ast.Nonlocal)]
            for identifier in statement.names
        }

    def _bind(self, identifier: str, node: ast.AST) -> Binding:
        parent = self.parents[node]
        scope = self._local_scope(node)
        if self._declarations.get((scope, identifier)) is ast.Global:
            scope = self.root
        elif (scope, identifier) in self._declarations:
            owners = {self._local_scope(other) for other in self._binders[identifier]}
            while scope is not self.root and (
                scope not in owners
                or isinstance(scope, ast.ClassDef)
                or (scope, identifier) in self._declarations
            ):
                scope = self.scope_of(scope)
        binding = Binding(identifier, node, scope)
        if isinstance(node, ast.alias):
            binds_top = isinstance(parent, ast.Import) and not node.asname
            binding.imported = identifier if binds_top else imported_name(parent, node)
        elif isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            binding.value = parent.value
        return binding

    def _local_scope(self, binder: ast.AST) -> ast.AST:
        if isinstance(binder, ast.arg):
            return self.parents[self.parents[binder]]
        scope = self.scope_of(binder)
        if isinstance(self.parents[binder], ast.NamedExpr):
            while isinstance(scope, _COMPREHENSIONS):
                scope = self.scope_of(scope)
        return scope
