"""What data flow knows of one file: an index of its parts, and their code as `nodes`.

Few of a project's functions ever run on a TPU, and resolving all their names would cost more than
parsing the few again. So a part stays text, which is also cheap to send between processes, until
the analysis comes to it.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.call_names import (
    CONSUMERS,
    ENTRY_POINTS,
    JIT_KEYWORDS,
    SIGNS_OF_TPU_WORK,
    STRATEGY_RUNS,
)
from tpumigrate.analysis.placement.summary.additions import containers_added_to
from tpumigrate.analysis.placement.summary.splitting import Split, split

if TYPE_CHECKING:
    from tpumigrate.analysis.placement.summary.parts import Parts

_TAKE_WORK = {"fn", "input_fn", "x", "validation_data"}


class Subclass(NamedTuple):
    name: str
    bases: list[str]
    """The last parts of their names."""
    super_calls: list[int]
    """The lines that call `__init__` with arguments of the subclass's choosing."""
    forwards: bool
    """True if it calls `__init__` with nothing but `*args, **kwargs`."""


@dataclass(eq=False)
class Summary:
    """A part is a top-level function, a method, or the outline that is left without those."""

    path: Path
    split: Split
    calls: dict[str, list[int]]
    """By the last part of a name, the lines that call it or give it to `functools.partial`."""
    starting_calls: dict[str, list[int]]
    """Those of `calls` that may hand work or data to a TPU."""
    setters: dict[str, list[int]]
    """By attribute, the lines that assign to it on `self`, or add items to it."""
    compiling: list[int]
    """The lines that may ask for XLA, or enter a strategy's scope."""
    input_fns: list[int]
    """The lines that define a function whose name ends in `input_fn`."""
    subclasses: list[Subclass]
    members: frozenset[str]
    """The names of the methods and attributes of its classes."""
    set_from_outside: frozenset[str]
    """The attributes that it sets on other objects than `self`."""
    star_imports: list[str]
    may_start_tpu_work: bool

    def parts_at(self, lines: Iterable[int]) -> list[int]:
        return sorted(set(map(self.split.part_of, lines)))

    @cached_property
    def parts(self) -> "Parts":
        from tpumigrate.analysis.placement.summary.parts import Parts  # the workers do without it

        return Parts(self.path, self.split)


class Failure(NamedTuple):
    """In the place of a summary that could not be made."""

    error: str


def summarize(module: Module) -> Summary | Failure | None:
    """None for a test that has nothing to do with TPUs."""
    try:
        return _summary_of(module)
    except Exception as error:  # the file's other rules can still run
        return Failure(repr(error))


def _summary_of(module: Module) -> Summary | None:
    may_start = _has_sign_of_tpu_work(module.text)
    if not may_start and module.path.stem.endswith("_test"):
        return None
    compiling, input_fns = [], []
    if may_start:
        compiling = [k.lineno for k in module.nodes(ast.keyword) if k.arg in JIT_KEYWORDS]
        compiling += [call.lineno for call in module.method_calls.get("scope", ())]
        input_fns = [f.lineno for f in module.nodes(ast.FunctionDef) if f.name.endswith("input_fn")]
    stored = module.stored_attributes
    containers = list(containers_added_to(module))
    filled = [node for node in containers if type(node) is ast.Attribute]
    setters: dict[str, list[int]] = {}
    for attribute in filter(_is_on_self, stored + filled):
        setters.setdefault(attribute.attr, []).append(attribute.lineno)
    calls = _calls(module)
    return Summary(
        path=module.path,
        split=split(module, containers),
        calls=calls,
        starting_calls=_starting_calls(module, calls),
        setters=setters,
        compiling=compiling,
        input_fns=input_fns,
        subclasses=_subclasses(module),
        members=frozenset(setters.keys() | _in_classes(module)),
        set_from_outside=frozenset(node.attr for node in stored if not _is_on_self(node)),
        star_imports=module.star_imports,
        may_start_tpu_work=may_start,
    )


def _has_sign_of_tpu_work(text: str) -> bool:
    starts = (start for start in SIGNS_OF_TPU_WORK if start in text)
    return any(start + end in text for start in starts for end in SIGNS_OF_TPU_WORK[start])


def _calls(module: Module) -> dict[str, list[int]]:
    """A call may be listed under its name as written and under the one that it was imported by."""
    lines = {name: [call.lineno for call in calls] for name, calls in module.method_calls.items()}
    partials = list(module.method_calls.get("partial", ()))
    for call in module.nodes(ast.Call):
        if type(call.func) is ast.Name:
            lines.setdefault(call.func.id, []).append(call.lineno)
    for dotted, calls in module.calls.items():
        name = dotted.rpartition(".")[2]
        partials += calls if name == "partial" else ()
        for call in calls:
            if getattr(call.func, "attr", None) != name:
                lines.setdefault(name, []).append(call.lineno)
    for call in partials:
        if call.args:
            lines.setdefault(_last_name(module, call.args[0]), []).append(call.lineno)
    return lines


def _starting_calls(module: Module, calls: dict[str, list[int]]) -> dict[str, list[int]]:
    """Most calls of `run`, `train` and the like plainly start nothing, and need no second look."""
    found = {name: calls[name] for name in ENTRY_POINTS & calls.keys()}
    for name in (CONSUMERS | STRATEGY_RUNS) & found.keys():
        methods = module.method_calls.get(name, ())
        found[name] = [call.lineno for call in methods if _may_start_work(call)]
    return found


def _may_start_work(call: Any) -> bool:
    owner = getattr(call.func.value, "attr", None) or getattr(call.func.value, "id", "")
    is_given = call.args or any(given.arg in _TAKE_WORK for given in call.keywords)
    return bool(is_given) and owner not in ("sess", "session", "app")


def _last_name(module: Module, node: ast.expr) -> str:
    written = getattr(node, "attr", None) or getattr(node, "id", "")
    return (module.api_name(node) or written).rpartition(".")[2]


def _subclasses(module: Module) -> list[Subclass]:
    found = []
    initializers = module.method_calls.get("__init__", ())
    for node in module.nodes(ast.ClassDef):
        if node.bases:
            own = [c for c in initializers if node.lineno <= c.lineno <= (node.end_lineno or 0)]
            chosen = [call.lineno for call in own if not _only_forwards(call)]
            bases = [_last_name(module, base) for base in node.bases]
            found.append(Subclass(node.name, bases, chosen, len(chosen) < len(own)))
    return found


def _only_forwards(call: ast.Call) -> bool:
    match call.args, call.keywords:
        case [ast.Starred(ast.Name("args"))], [ast.keyword(None, ast.Name("kwargs"))]:
            return True
    return False


def _is_on_self(attribute: ast.Attribute) -> bool:
    return getattr(attribute.value, "id", None) == "self"


def _in_classes(module: Module) -> set[str]:
    """The names that the bodies of classes bind."""
    bodies = [node for each in module.nodes(ast.ClassDef) for node in each.body]
    names = {node.name for node in bodies if type(node) is ast.FunctionDef}
    waiting: list[ast.AST] = [n for n in bodies if type(n) not in (ast.FunctionDef, ast.Expr)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.Expr):
            waiting += ast.iter_child_nodes(node)
    return names
