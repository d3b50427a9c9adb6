"""Finds the files whose `tf.flags.FLAGS` may be read before `app.run` has parsed the flags."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.native.uses import Use
from tpumigrate.names.spelling import is_tensorflow

Definition = tuple[Path, str]
"""A module-level name."""
_AT_IMPORT = ""
_RUN_MAIN = ("tf.app.run", "absl.app.run")
_OTHER_PROCESSES = ("multiprocessing", "concurrent", "apache_beam", "joblib")


@dataclass
class FlagReads:
    runs_main: bool
    mentions: dict[str, set[Definition]] = field(default_factory=lambda: defaultdict(set))
    """For each module-level name, and for the code that runs at import, what it may call."""
    readers: set[str] = field(default_factory=set)
    borrows_flags: bool = False
    """It reads a `FLAGS` that it takes from another file."""


def collect_flag_reads(module: Module, project: Project, uses: list[Use]) -> FlagReads:
    runs = [call for name in _RUN_MAIN for call in module.calls.get(name, ())]
    after_parsing = {node for call in runs for node in _called_by(call)}
    reads = FlagReads(runs_main=bool(runs))
    if opens_the_wrapper(module):
        reads.readers.add(_AT_IMPORT)
    for use in uses:
        if _is_read(use) and use.node not in after_parsing:
            reads.readers.add(_owner(module, use.node))
            reads.borrows_flags = reads.borrows_flags or _is_borrowed(use)
    for identifier in list(module.loads):
        is_global = any(each.scope is module.root for each in module.all_bindings(identifier))
        if not (is_global or module.star_imports or identifier in module.import_roots):
            continue
        for root, nodes, attributes in module.chains(identifier):
            if root not in after_parsing:
                found = set(_definitions(module, project, root, attributes))
                for owner in _callers(module, nodes[-1]) if found else ():
                    reads.mentions[owner] |= found
    for name, target in project.facts[module.path].exports.items():
        reads.mentions[name].update(_located(project, module.path, target))
    if _may_run_unparsed(module, project):
        names = {*reads.mentions, *reads.readers}
        reads.mentions[_AT_IMPORT].update((module.path, name) for name in names)
    reads.mentions = dict(reads.mentions)
    return reads


def read_early(project: Project, reads: Mapping[Path, FlagReads]) -> set[Path]:
    parsed = reachable(project.imports, (path for path in reads if reads[path].runs_main))
    early = {path for path in reads if reads[path].readers and path not in parsed}
    waiting = [(path, _AT_IMPORT) for path in reads]
    # Outside those programs, a server or a test runner may call any function.
    waiting += [(path, name) for path in reads.keys() - parsed for name in reads[path].mentions]
    seen = set(waiting)
    while waiting:
        path, name = waiting.pop()
        if path in reads:
            if name in reads[path].readers:
                early.add(path)
            new = reads[path].mentions.get(name, set()) - seen
            seen |= new
            waiting += new
    return early | reachable(project.imports, (p for p in early if reads[p].borrows_flags))


def opens_the_wrapper(module: Module) -> bool:
    """As in `FLAGS.__dict__["__wrapped"]`, which absl's own `FLAGS` lacks."""
    return bool(re.search(r"__wrapped\b", module.text))


def is_test(path: Path) -> bool:
    return bool(re.search(r"^test_|_test$|^conftest$", path.stem))


def _called_by(run: ast.Call) -> Iterator[ast.AST]:
    """The arguments of `app.run` are evaluated before it parses; only its functions run after."""
    for value in (*run.args, *(keyword.value for keyword in run.keywords)):
        if isinstance(value, ast.Lambda):
            yield from ast.walk(value.body)
    if isinstance(main := argument(run, 0, "main"), ast.Name | ast.Attribute):
        yield from ast.walk(main)


def _is_read(use: Use) -> bool:
    """Giving `FLAGS` another name is no read, and neither is setting a flag."""
    if not re.match(r"(app\.)?flags\.FLAGS\b", use.path):
        return False
    parent = use.module.parents[use.node]
    if use.path.endswith("FLAGS"):
        return not (isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name))
    is_stored = isinstance(getattr(use.node, "ctx", None), ast.Store)
    return not is_stored or isinstance(parent, ast.AugAssign)


def _is_borrowed(use: Use) -> bool:
    """Whether the name, or what it is assigned from, comes from another of the project's files."""
    bindings = use.reference.bindings
    if use.reference.reexported or not bindings:
        return True
    values = (part for each in bindings if each.value for part in ast.walk(each.value))
    sources = (
        b for part in values if isinstance(part, ast.Name) for b in use.module.bindings(part)
    )
    return any(not is_tensorflow(each.imported or "tensorflow") for each in (*bindings, *sources))


def _owner(module: Module, node: ast.AST) -> str:
    """The outermost function or class, unless the node runs at import."""
    if module.function_of(node) is None:
        return _AT_IMPORT
    names = [getattr(up, "name", None) for up in module.ancestors(node) if isinstance(up, ast.stmt)]
    return next(filter(None, reversed(names)), _AT_IMPORT)


def _callers(module: Module, node: ast.AST) -> list[str]:
    """At import, a name that is only stored or subclassed is not called until its holder is."""
    if owner := _owner(module, node):
        return [owner]
    statement = module.statement_of(node)
    if not any(isinstance(up, ast.Call) for up in module.ancestors(node)):
        if isinstance(statement, ast.ClassDef) and node in statement.bases:
            return [statement.name]
        if isinstance(statement, ast.Assign) and module.scope_of(statement) is module.root:
            names = (part for target in statement.targets for part in ast.walk(target))
            return [name.id for name in names if isinstance(name, ast.Name)]
    return [_AT_IMPORT]


def _definitions(
    module: Module, project: Project, root: ast.Name, attributes: str
) -> Iterator[Definition]:
    bindings = module.bindings(root)
    for binding in bindings:
        if imported := module.target_of(binding):
            yield from _located(project, module.path, imported + attributes)
        elif binding.scope is module.root:
            yield module.path, root.id
    for prefix in () if bindings else module.star_imports:
        yield from _located(project, module.path, prefix + root.id + attributes)


def _located(project: Project, path: Path, name: str) -> Iterator[Definition]:
    location = None if name.startswith("tensorflow.") else project.locate(path, name)
    if location and location.attributes:
        identifier = location.attributes[0]
        yield location.file, identifier
        stars = (n[:-1] for n in project.facts[location.file].imported_names if n.endswith("*"))
        for onward in filter(None, (project.locate(location.file, s + identifier) for s in stars)):
            yield onward.file, identifier


def _may_run_unparsed(module: Module, project: Project) -> bool:
    """pytest calls tests without parsing flags, and a spawned process starts without them."""
    imported = project.facts[module.path].imported_names
    return is_test(module.path) or any(name.startswith(_OTHER_PROCESSES) for name in imported)
