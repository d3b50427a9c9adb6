"""Finds where a file uses names that a library has removed, and points them elsewhere."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tpumigrate.analysis.library_guards import is_guarded
from tpumigrate.analysis.scopes import bound_name
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor
from tpumigrate.names.removals import NEWEST


class Use(NamedTuple):
    name: str
    node: ast.alias | ast.Attribute | ast.Name
    """An import of the name, the attribute that ends it, or a name from a star import."""


class Wanted:
    """Dotted names, indexed so that a file without them costs little."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)
        self.packages = {name.partition(".")[0] for name in self.names}
        self.endings = {name.rpartition(".")[2] for name in self.names}

    def first_within(self, dotted: str) -> str | None:
        """The name itself or the outermost module around it, if that is wanted."""
        parts = dotted.split(".")
        prefixes = (".".join(parts[: count + 1]) for count in range(len(parts)))
        return next((prefix for prefix in prefixes if prefix in self.names), None)


def in_program(file: Editor) -> bool:
    return file.module.path in file.project.tensorflow_programs


def is_exposed(file: Editor, node: ast.AST) -> bool:
    """Whether the code runs in one program with TensorFlow, and fails if a name in it is gone."""
    return in_program(file) and not is_guarded(file.module, node, NEWEST[file.target]["python"])


def exposed_uses(file: Editor, wanted: Wanted) -> list[Use]:
    """The uses that would fail: not those of a name that the file restores, as `time.clock = f`."""
    if wanted.packages.isdisjoint(file.module.imported_packages) or not in_program(file):
        return []
    uses = list(_uses(file, wanted))
    restored = {use.name for use in uses if isinstance(getattr(use.node, "ctx", 0), ast.Store)}
    return [
        use
        for use in uses
        if use.name not in restored
        and not file.project.locate(file.module.path, use.name.partition(".")[0])
        and is_exposed(file, use.node)
    ]


def _uses(file: Editor, wanted: Wanted) -> Iterator[Use]:
    module, identifiers = file.module, set()
    for alias, name in module.imported_names.items():
        if name.partition(".")[0] not in wanted.packages:
            continue
        identifiers.add(bound_name(alias))
        if wanted.first_within(name):
            yield Use(name, alias)
        elif alias.name == "*":
            for identifier in sorted(wanted.endings.intersection(module.loads)):
                if name[:-1] + identifier in wanted.names and not hasattr(builtins, identifier):
                    unbound = (n for n in module.loads[identifier] if not module.bindings(n))
                    yield from (Use(name[:-1] + identifier, node) for node in unbound)
    for identifier in sorted(identifiers):
        for node in module.loads.get(identifier, ()):
            link = module.parents[node]
            while type(link) is ast.Attribute:
                if link.attr in wanted.endings and (found := module.name_of(link)) in wanted.names:
                    yield Use(found, link)
                link = module.parents[link]


def root_of(node: ast.AST) -> ast.AST:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node


def expressions_of(file: Editor, use: Use) -> list[ast.expr]:
    """Where the object is read: for an import, that is each use of the name that it binds."""
    if isinstance(use.node, ast.alias):
        return list(file.module.uses(file.module.binding_of(use.node)))
    return [use.node]


def call_of(file: Editor, function: ast.AST) -> ast.Call | None:
    parent = file.module.parents[function]
    return parent if isinstance(parent, ast.Call) and parent.func is function else None


def redirect(file: Editor, use: Use, to: str) -> None:
    """Make the use stand for `module:name`. An import keeps the name that it binds."""
    node = use.node
    module, _, member = to.partition(":")
    if isinstance(node, ast.alias):
        file.imports.rebind(file.module.binding_of(node), to)
        return
    outer: ast.expr = node
    while isinstance(outer, ast.Attribute):
        outer = outer.value
        base = file.module.name_of(outer) or ""
        # A submodule is not always loaded with its package, but Keras's and NumPy's are.
        if base == module or (
            module.startswith(f"{base}.") and base.startswith(("keras", "numpy"))
        ):
            file.replace(node, f"{file.source(outer)}{module.removeprefix(base)}.{member}")
            return
    file.replace(node, file.spell(to, node))
    file.imports.release(outer)


def rename_attribute(file: Editor, node: ast.Attribute, new: str) -> None:
    end = file.splice.span(node)[1]
    file.splice.put(end - len(node.attr), end, new)


def without_keyword(call: "cst.Call", keyword: str) -> "cst.Call":
    kept = [arg for arg in call.args if not (arg.keyword and arg.keyword.value == keyword)]
    last = call.args[-1]
    kept[-1] = kept[-1].with_changes(
        comma=last.comma, whitespace_after_arg=last.whitespace_after_arg
    )
    return call.with_changes(args=kept)
