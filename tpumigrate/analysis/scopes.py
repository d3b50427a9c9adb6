"""Python's scoping: which statements can have given a name its value."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

from tpumigrate.analysis.binding_extents import ANYWHERE, Assumption, Extent, extent_of
from tpumigrate.analysis.tree import Tree, position

_DEFINITIONS: set[type[ast.AST]] = {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef}
_COMPREHENSIONS = {ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp}
_SCOPES = {ast.Lambda, *_DEFINITIONS, *_COMPREHENSIONS}
_ASSIGNMENTS = {ast.Assign, ast.AnnAssign, ast.NamedExpr}
_NAMED_NODES: list[type[ast.AST]] = [*_DEFINITIONS, ast.ExceptHandler, ast.MatchAs, ast.MatchStar]
_SOURCE_ORDER = attrgetter("lineno", "col_offset")


@dataclass(eq=False, slots=True)
class Binding:
    """One place that gives a name a value."""

    name: str
    node: ast.AST
    """An `alias`, an `arg`, a stored `Name`, a definition, an `except` clause or a pattern."""
    scope: ast.AST
    """The scope that owns the variable, which `global` and `nonlocal` make an outer one."""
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
    """Resolves the names of a file, each identifier when it is first asked for."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._bindings: dict[ast.AST, Binding] = {}
        self._all_bindings: dict[str, list[Binding]] = {}
        self._variables: dict[str, dict[ast.AST, list[Binding]]] = {}
        """By identifier, then by the scope that owns a variable of that name."""
        self._extents: dict[Assumption | None, dict[Binding, Extent]] = defaultdict(dict)
        for parameter in self.nodes(ast.arg):
            self._binders[parameter.arg].append(parameter)
        for alias in self.nodes(ast.alias):
            self._binders[bound_name(alias)].append(alias)
        for kind in _NAMED_NODES:
            for node in self.nodes(kind):
                if identifier := getattr(node, "name", None):
                    self._binders[identifier].append(node)
        for mapping in self.nodes(ast.MatchMapping):
            if mapping.rest:
                self._binders[mapping.rest].append(mapping)

    def mentions(self, identifier: str) -> bool:
        return identifier in self._binders or identifier in self.loads

    @cached_property
    def imported_names(self) -> dict[ast.alias, str]:
        """What each entry of each import statement asks for."""
        return {alias: imported_name(self.parents[alias], alias) for alias in self.nodes(ast.alias)}

    @cached_property
    def imported_packages(self) -> set[str]:
        """The first parts of those names. Asking this is far quicker than searching the text."""
        return {name.partition(".")[0] for name in self.imported_names.values()}

    @cached_property
    def star_imports(self) -> list[str]:
        """Where a name without a binding may come from: `a.b.` for each `from a.b import *`."""
        return [(star.imported or "").removesuffix("*") for star in self.all_bindings("*")]

    def scope_of(self, node: ast.AST) -> ast.AST:
        """The module, class, function or comprehension in which the node is evaluated."""
        parents: dict[ast.AST, Any] = self.parents
        inner = node
        while (parent := parents.get(node)) is not None:
            if (kind := type(parent)) in _SCOPES:
                if kind in _DEFINITIONS:
                    if isinstance(node, ast.stmt):
                        return parent
                elif kind is ast.Lambda:
                    if node is parent.body:
                        return parent
                elif inner is not parent.generators[0].iter:
                    return parent
            node, inner = parent, node
        return self.root

    def all_bindings(self, identifier: str) -> list[Binding]:
        """Every binding of the identifier in any scope, in source order."""
        if identifier not in self._all_bindings:
            self._bind_all(identifier)
        return self._all_bindings[identifier]

    def binding_of(self, node: Any) -> Binding:
        """The binding that an imported or assigned name, a parameter or a definition makes."""
        if node not in self._bindings:
            identifier = getattr(node, "id", None) or getattr(node, "arg", None)
            self._bind_all(
                identifier or (bound_name(node) if type(node) is ast.alias else node.name)
            )
        return self._bindings[node]

    def bindings(self, name: ast.Name) -> list[Binding]:
        """The bindings that can reach this use of a name."""
        return self.lookup(name.id, name)

    def lookup(
        self,
        identifier: str,
        at: ast.AST,
        scope: ast.AST | None = None,
        assume: Assumption | None = None,
    ) -> list[Binding]:
        """The bindings that `identifier` would have if it were written at a node.

        A caller that already has `scope_of(at)` can pass it. With `assume`, an assignment in a
        branch that is sure to be taken overwrites the earlier ones.
        """
        variables = self._variables.get(identifier)
        if variables is None:
            variables = self._bind_all(identifier)
        if not variables:
            return []
        root = self.root
        if len(variables) == 1 and root in variables and len(variables[root]) == 1:
            return variables[root]
        scope = start = scope or self.scope_of(at)
        runs_in_order = True
        while True:
            if here := variables.get(scope):
                if type(scope) is not ast.ClassDef:
                    if len(here) == 1 or not runs_in_order or type(scope) in _COMPREHENSIONS:
                        return here
                    return self._reaching(here, at, assume) or here
                # A class's names are seen only from its own body, once they are assigned.
                if scope is start and (reaching := self._reaching(here, at, assume)):
                    return reaching
            if scope is root:
                return []
            runs_in_order = runs_in_order and self._runs_where_written(scope)
            is_global = self._declarations.get((scope, identifier)) is ast.Global
            scope = root if is_global else self.scope_of(scope)

    def uses(self, binding: Binding) -> list[ast.Name]:
        """The names that can read the binding's value, such as the `x` of `x += 1`."""
        binders = self._binders[binding.name]
        updated = (n for n in binders if type(self.parents[n]) is ast.AugAssign)
        names = [*self.loads.get(binding.name, ()), *(n for n in updated if type(n) is ast.Name)]
        return [name for name in names if binding in self.bindings(name)]

    def _runs_where_written(self, scope: ast.AST) -> bool:
        """A function runs later, and so does a generator unless a call takes it at once."""
        if type(scope) is ast.GeneratorExp:
            return type(self.parents[scope]) is ast.Call
        return type(scope) is ast.ClassDef or type(scope) in _COMPREHENSIONS

    def _reaching(
        self, bindings: list[Binding], at: ast.AST, assume: Assumption | None
    ) -> list[Binding]:
        """Of one variable's bindings, those that are made before a node and not overwritten."""
        where, extents = position(at), self._extents[assume]
        if bindings[0] not in extents:
            extents.update((binding, self._extent(binding, assume)) for binding in bindings)
        overwritten_at = (0, 0)
        for binding in bindings:
            start, certain_until, _ = extents[binding]
            if start <= where <= certain_until:
                overwritten_at = start
        reaching = []
        for binding in bindings:
            start, _, loop_starts = extent = extents[binding]
            if start <= where:
                if overwritten_at <= start or (
                    extent is ANYWHERE and type(binding.node) is not ast.arg
                ):
                    reaching.append(binding)
            elif loop_starts and any(overwritten_at < loop <= where for loop in loop_starts):
                reaching.append(binding)  # from the iteration before
        return reaching

    def _extent(self, binding: Binding, assume: Assumption | None) -> Extent:
        node = binding.node
        is_remote = self._declarations and self._local_scope(node) is not binding.scope
        return ANYWHERE if is_remote or type(node) is ast.arg else extent_of(self, node, assume)

    @cached_property
    def _declarations(self) -> dict[tuple[ast.AST, str], type]:
        statements: list[ast.Global | ast.Nonlocal] = [*self.nodes(ast.Global)]
        return {
            (self.scope_of(statement), identifier): type(statement)
            for statement in [*statements, *self.nodes(ast.Nonlocal)]
            for identifier in statement.names
        }

    def _bind_all(self, identifier: str) -> dict[ast.AST, list[Binding]]:
        variables = self._variables[identifier] = {}
        in_order = self._all_bindings[identifier] = []
        binders = self._binders.get(identifier, [])
        binders.sort(key=_SOURCE_ORDER)
        for node in binders:
            parent: Any = self.parents[node]
            scope = self._local_scope(node)
            if self._declarations and (scope, identifier) in self._declarations:
                scope = self._declared_scope(identifier, scope)
            binding = self._bindings[node] = Binding(identifier, node, scope)
            if type(parent) in _ASSIGNMENTS:
                binding.value = parent.value
            elif type(node) is ast.alias:
                binds_top = type(parent) is ast.Import and not node.asname
                binding.imported = identifier if binds_top else self.imported_names[node]
            variables.setdefault(scope, []).append(binding)
            in_order.append(binding)
        return variables

    def _declared_scope(self, identifier: str, scope: ast.AST) -> ast.AST:
        """The scope that a `global` or `nonlocal` statement in `scope` refers to."""
        if self._declarations[scope, identifier] is ast.Global:
            return self.root
        owners = {self._local_scope(other) for other in self._binders[identifier]}
        while scope is not self.root and (
            scope not in owners
            or isinstance(scope, ast.ClassDef)
            or (scope, identifier) in self._declarations
        ):
            scope = self.scope_of(scope)
        return scope

    def _local_scope(self, binder: ast.AST) -> ast.AST:
        """The scope that would own the binder's variable if nothing were declared."""
        parent = self.parents[binder]
        if type(binder) is ast.arg:
            return self.parents[parent]
        scope = self.scope_of(binder)
        if type(parent) is ast.NamedExpr:
            while type(scope) in _COMPREHENSIONS:
                scope = self.scope_of(scope)
        return scope
