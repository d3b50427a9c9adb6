"""What data flow knows of one file: an index of its parts, and their code as `nodes`.

Few of a project's functions ever run on a TPU, and resolving all their names would cost more than
parsing the few again. So a part stays text, which is also cheap to send between processes, until
the analysis comes to it.
"""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement import call_names
from tpumigrate.analysis.placement.summary.additions import containers_added_to
from tpumigrate.analysis.placement.summary.excerpt import Excerpt
from tpumigrate.analysis.placement.summary.nodes import Scope
from tpumigrate.analysis.placement.summary.splitting import OUTLINE, split
from tpumigrate.analysis.placement.summary.statements import StatementTranslator
from tpumigrate.analysis.placement.tpu_conditions import mentions_tpu, value_on_tpu
from tpumigrate.analysis.syntax import called_name


@dataclass(eq=False)
class Summary:
    """A part is a top-level function, a method, or the outline that is left without those."""

    path: Path
    texts: dict[int, str]
    callers: dict[str, list[int]]
    """By the last part of a name, the parts that call it or give it to `functools.partial`."""
    setters: dict[str, list[int]]
    """By attribute, the parts that assign to it on `self`, or add items to it."""
    compiling_parts: list[int]
    """The parts that may ask for XLA, or enter a strategy's scope."""
    input_fn_parts: list[int]
    """The parts that define a function whose name ends in `input_fn`."""
    members: frozenset[str]
    """The names of the methods and attributes of its classes."""
    set_from_outside: frozenset[str]
    """The attributes that it sets on other objects than `self`."""
    star_imports: list[str]
    may_start_tpu_work: bool
    mentions_tpu: bool

    def part(self, first_line: int) -> list[Scope]:
        """The scopes of a part, the outermost first. They are made once, and never changed."""
        if first_line not in self._parts:
            outline = self._outline
            stub, parent = outline.stubs[first_line]
            excerpt = Excerpt(outline.module, stub, self.texts[first_line])
            translator = StatementTranslator(excerpt, outline.assume, dict(outline.values))
            self._parts[first_line] = translator.translate_function(parent)
        return self._parts[first_line]

    @cached_property
    def _outline(self) -> StatementTranslator:
        module = Module(self.path, self.texts[OUTLINE])
        return StatementTranslator(module, value_on_tpu if self.mentions_tpu else None, {})

    @cached_property
    def _parts(self) -> dict[int, list[Scope]]:
        return {OUTLINE: self._outline.translate_outline(self.texts.keys())}


def summarize(module: Module) -> Summary | None:
    """None for a test that has nothing to do with TPUs."""
    may_start = any(word in module.text for word in call_names.SIGNS_OF_TPU_WORK)
    if not may_start and module.path.stem.endswith("_test"):
        return None
    texts, part_of_line = split(module)
    compiling = [k.lineno for k in module.nodes(ast.keyword) if k.arg in call_names.JIT_KEYWORDS]
    compiling += [call.lineno for call in module.method_calls.get("scope", ())]
    input_fns = [f.lineno for f in module.nodes(ast.FunctionDef) if f.name.endswith("input_fn")]
    stored = [node for node in module.nodes(ast.Attribute) if type(node.ctx) is ast.Store]
    filled = [node for node in containers_added_to(module) if type(node) is ast.Attribute]
    setters: dict[str, set[int]] = defaultdict(set)
    for attribute in filter(_is_on_self, stored + filled):
        setters[attribute.attr].add(part_of_line[attribute.lineno])
    return Summary(
        path=module.path,
        texts=texts,
        callers=_callers(module, part_of_line),
        setters={name: sorted(parts) for name, parts in setters.items()},
        compiling_parts=sorted({part_of_line[line] for line in compiling}),
        input_fn_parts=sorted({part_of_line[line] for line in input_fns}),
        members=frozenset(setters.keys() | _in_classes(module)),
        set_from_outside=frozenset(node.attr for node in stored if not _is_on_self(node)),
        star_imports=module.star_imports,
        may_start_tpu_work=may_start,
        mentions_tpu=mentions_tpu(module.text),
    )


def _callers(module: Module, part_of_line: list[int]) -> dict[str, list[int]]:
    parts: dict[str, set[int]] = defaultdict(set)
    imported = {call: name for name, calls in module.calls.items() for call in calls}
    for call in module.nodes(ast.Call):
        dotted = imported.get(call)
        name = dotted.rpartition(".")[2] if dotted else called_name(call)
        if name == "partial" and call.args:
            name = (module.api_name(call.args[0]) or ast.unparse(call.args[0])).rpartition(".")[2]
        parts[name].add(part_of_line[call.lineno])
    return {name: sorted(found) for name, found in parts.items()}


def _is_on_self(attribute: ast.Attribute) -> bool:
    return getattr(attribute.value, "id", None) == "self"


def _in_classes(module: Module) -> set[str]:
    """The names that the bodies of classes bind."""
    names = set()
    waiting: list[ast.AST] = [node for each in module.nodes(ast.ClassDef) for node in each.body]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.Expr):
            waiting += ast.iter_child_nodes(node)
    return names
