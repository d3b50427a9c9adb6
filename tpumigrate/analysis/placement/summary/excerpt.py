"""One function or method, parsed without the rest of its file."""

import ast
from functools import cached_property

from tpumigrate.analysis.binding_extents import Assumption
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.scopes import Binding
from tpumigrate.analysis.tree import position


class Excerpt(Module):
    """Names from outside are resolved in `outline`: the file with `stub` in its place."""

    def __init__(self, outline: Module, stub: ast.FunctionDef, text: str) -> None:
        above = "\n" * (stub.lineno - 1)
        if stub.col_offset:
            above = f"{above[1:]}if True:\n"  # so that a method keeps its columns
        super().__init__(outline.path, above + text)
        self._outline, self._stub = outline, stub
        self._globals: dict[str, list[Binding]] = {}
        self._body_start = position(self.nodes(ast.FunctionDef)[0].body[0])
        self.star_imports = outline.star_imports

    def lookup(
        self,
        identifier: str,
        at: ast.AST,
        scope: ast.AST | None = None,
        assume: Assumption | None = None,
    ) -> list[Binding]:
        found = super().lookup(identifier, at, scope, assume)
        if found and found[0].scope is not self.root:
            return found
        if position(at) < self._body_start and (scope or self.scope_of(at)) is self.root:
            # A decorator or default is evaluated where the function is defined.
            return self._outline.lookup(identifier, self._stub, None, assume)
        if identifier not in self._globals:
            self._globals[identifier] = self._outline.lookup(identifier, self._stub.body[0])
        return self._globals[identifier]

    def target_of(self, binding: Binding) -> str | None:
        is_outside = binding.node not in self.parents
        return self._outline.target_of(binding) if is_outside else super().target_of(binding)

    @cached_property
    def import_roots(self) -> set[str]:
        """Any local that is set to a name or attribute may be an alias of a global import."""
        assignments = self.nodes(ast.Assign)
        aliases = (a for a in assignments if isinstance(a.value, ast.Name | ast.Attribute))
        targets = {t.id for alias in aliases for t in alias.targets if isinstance(t, ast.Name)}
        return super().import_roots | self._outline.import_roots | targets
