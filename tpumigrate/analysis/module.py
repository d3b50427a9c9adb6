"""One source file, with every name traced to the import behind it."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tpumigrate.analysis.scopes import Binding, Scopes, bound_name
from tpumigrate.analysis.tree import is_none
from tpumigrate.names.replacements import api_name, module_has
from tpumigrate.names.spelling import is_tensorflow, support_name, without_compat

NATIVE_MARK = "# tpumigrate: native"
_DEPEND_ON_REEXPORTS = (
    "import_roots",
    "tensorflow_roots",
    "calls",
    "references",
    "referenced_names",
)

Reexports = Callable[[str], str | None]
"""From a dotted name in another of the project's modules to the TensorFlow name behind it."""
Chain = tuple[ast.Name, list[ast.expr], str]


@dataclass(eq=False, slots=True)
class Reference:
    """A whole chain such as `tf.nn.relu` that leads into TensorFlow."""

    name: str
    nodes: list[ast.expr]
    """The root `Name`, then each `Attribute` around it."""
    base: str
    """The TensorFlow name that the chain starts from: `tensorflow.nn` in `nn.relu`, and also in
    `utils.nn.relu` if `utils` imports it."""
    bindings: list[Binding]
    """Where the root `Name` gets its value. Empty if it comes from a star import."""
    certain: bool = True
    """False where the root may hold something else."""
    reexported: bool = False
    """True if it reaches TensorFlow through another of the project's modules."""

    def node_without(self, attributes: int) -> ast.expr:
        """The part of the chain that is left without its last attributes."""
        return self.nodes[max(0, len(self.nodes) - 1 - attributes)]


class Module(Scopes):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(text)
        self.path, self.text = path, text
        self.is_native = NATIVE_MARK in text and bool(
            re.search(rf"(?m)^[^'\"\n]*{NATIVE_MARK}\b|import .*  {NATIVE_MARK}\s*$", text)
        )
        """`--native` has marked it: its plain `tensorflow` is TensorFlow 2's, whatever its age."""
        self._reexports: Reexports | None = None
        self._targets: dict[Binding, str | None] = {}
        self._roots: dict[ast.Name, str | None] = {}
        self._chains: dict[str, list[Chain]] = {}

    def follow_reexports(self, reexports: Reexports | None) -> None:
        """Resolve names through the project's other modules from now on."""
        if reexports or self._reexports:
            self._reexports, self._targets, self._roots = reexports, {}, {}
            for cached in _DEPEND_ON_REEXPORTS:
                vars(self).pop(cached, None)

    def name_of(self, node: ast.AST) -> str | None:
        """The dotted name behind an expression, such as `tensorflow.contrib.slim.conv2d`."""
        attributes = ""
        while type(node) is ast.Attribute:
            attributes = f".{node.attr}{attributes}"
            node = node.value
        if type(node) is not ast.Name or node.id not in self.import_roots:
            return None
        root = self._base_of(node)
        return None if root is None else self.follow(root + attributes)

    def api_name(self, node: ast.AST) -> str | None:
        """Like `name_of`, but the same before and after migration: `tf.estimator.tpu.RunConfig`."""
        name = self.name_of(node)
        return None if name is None else api_name(name)

    def target_of(self, binding: Binding) -> str | None:
        """The dotted name that an import, or an alias of one, binds."""
        if binding not in self._targets:
            self._targets[binding] = None  # ends a cycle such as `a = b; b = a`
            name = binding.imported or (binding.value and self.name_of(binding.value))
            self._targets[binding] = name or None
        return self._targets[binding]

    @cached_property
    def import_roots(self) -> set[str]:
        """The identifiers that may stand for something imported."""
        imports = self.imported_names.items()
        # Most old files have three `__future__` imports, whose names nothing uses.
        roots = {bound_name(alias) for alias, name in imports if not name.startswith("__future__.")}
        if self.star_imports:
            roots.update(name for name in self.loads if self.star_target(name))
        aliases = []
        statements: list[Any] = [*self.nodes(ast.Assign), *self.nodes(ast.AnnAssign)]
        for statement in statements:
            value = statement.value
            while type(value) is ast.Attribute:
                value = value.value
            if type(value) is ast.Name:
                targets = getattr(statement, "targets", None) or [statement.target]
                aliases += [(t.id, value.id) for t in targets if type(t) is ast.Name]
        while new := {alias for alias, value in aliases if value in roots} - roots:
            roots |= new
        return roots

    @cached_property
    def tensorflow_roots(self) -> list[str]:
        """The identifiers that are bound to a name of TensorFlow's anywhere in the file, sorted."""
        bindings = (each for root in self.import_roots for each in self.all_bindings(root))
        return sorted({b.name for b in bindings if is_tensorflow(self.target_of(b) or "")})

    @cached_property
    def calls(self) -> dict[str, list[ast.Call]]:
        """Calls of imported things, by `api_name`."""
        found: dict[str, list[ast.Call]] = {}
        parents: dict[ast.AST, Any] = self.parents
        for identifier in sorted(self.import_roots):
            fixed = self._only_target(identifier)
            for root, nodes, attributes in self.chains(identifier):
                call = parents[nodes[-1]]
                is_called = type(call) is ast.Call and call.func is nodes[-1]
                if is_called and (base := fixed or self._base_of(root)) is not None:
                    found.setdefault(api_name(self.follow(base + attributes)), []).append(call)
        return found

    def chains(self, identifier: str) -> list[Chain]:
        """Each use of an identifier, with the attributes on it as nodes and as `.a.b`."""
        if identifier in self._chains:
            return self._chains[identifier]
        chains = self._chains[identifier] = []
        parents = self.parents
        for root in self.loads.get(identifier, ()):
            nodes: list[ast.expr] = [root]
            attributes = ""
            parent = parents[root]
            while type(parent) is ast.Attribute:
                nodes.append(parent)
                attributes += "." + parent.attr
                parent = parents[parent]
            chains.append((root, nodes, attributes))
        return chains

    @cached_property
    def references(self) -> list[Reference]:
        may_be_indirect = self._reexports or self.star_imports
        roots = sorted(self.import_roots) if may_be_indirect else self.tensorflow_roots
        return [reference for root in roots for reference in self._references_from(root)]

    @cached_property
    def referenced_names(self) -> set[str]:
        return {reference.name for reference in self.references}

    def _references_from(self, identifier: str) -> Iterator[Reference]:
        everywhere, fixed = self.all_bindings(identifier), self._only_target(identifier)
        for root, nodes, attributes in self.chains(identifier):
            bindings = everywhere if fixed else self.bindings(root)
            base = self._roots[root] = fixed or self._root_name(root)
            if base is None:
                for name in filter(None, map(self.target_of, bindings)):
                    if is_tensorflow(name):
                        yield Reference(
                            self.follow(name + attributes), nodes, name, bindings, certain=False
                        )
            elif is_tensorflow(base):
                yield Reference(self.follow(base + attributes), nodes, base, bindings)
            elif is_tensorflow(name := self.follow(base + attributes)):
                links = [self.name_of(node) or "" for node in nodes]
                first = next(link for link in links if is_tensorflow(link))
                yield Reference(name, nodes, first, bindings, reexported=True)

    def _only_target(self, identifier: str) -> str | None:
        """Nearly always it is imported once, and then every use has that meaning."""
        bindings = self.all_bindings(identifier)
        is_only = len(bindings) == 1 and bindings[0].scope is self.root
        return self.target_of(bindings[0]) if is_only else None

    def _base_of(self, root: ast.Name) -> str | None:
        if root not in self._roots:
            self._roots[root] = self._root_name(root)
        return self._roots[root]

    def _root_name(self, root: ast.Name) -> str | None:
        bindings = self.bindings(root)
        if len(bindings) == 1:
            return self.target_of(bindings[0])
        if not bindings:
            return self.star_target(root.id)
        # `tf = None` after a failed import does not make `tf.nn` mean anything else.
        names = [self.target_of(binding) for binding in bindings if not is_none(binding.value)]
        # Nor does Google's internal copy, which released code tries first and never finds.
        names = [name for name in names if not (name or "").startswith("google3.")]
        # A file that runs as a script or in a package imports support modules in two ways.
        if len({name and (support_name(name) or without_compat(name)) for name in names}) != 1:
            return None
        return max(names, key=lambda name: len(name or ""))

    def star_target(self, identifier: str) -> str | None:
        """What an unbound identifier stands for, if a star import is known to bring it."""
        for prefix in reversed(self.star_imports):
            if is_tensorflow(prefix):
                if module_has(prefix.removesuffix("."), identifier):
                    return prefix + identifier
            elif self._reexports and self._reexports(prefix + identifier):
                return prefix + identifier
        return None

    def follow(self, name: str) -> str:
        """The name, or the TensorFlow name that another module re-exports under it."""
        name = (self._reexports and self._reexports(name)) or name
        # On 1.15, contrib could be reached through `compat.v1` as well.
        return without_compat(name) if ".contrib" in name and ".compat." in name else name
