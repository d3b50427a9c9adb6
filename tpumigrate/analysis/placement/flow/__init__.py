"""Data flow: follows an expression to its values, through names, calls, classes and modules.

Which assignments reach a name was settled by `Scopes` when the file was summarized.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tpumigrate.analysis.placement.flow.calls import call_values
from tpumigrate.analysis.placement.flow.classes import hierarchy, member
from tpumigrate.analysis.placement.flow.conditions import truth
from tpumigrate.analysis.placement.flow.containers import item_values
from tpumigrate.analysis.placement.flow.evaluation import Evaluator
from tpumigrate.analysis.placement.flow.names import module_attribute, name_values
from tpumigrate.analysis.placement.flow.parameters import parameter_values
from tpumigrate.analysis.placement.flow.values import (
    CallSite,
    Class,
    File,
    Frame,
    Function,
    Instance,
    Term,
    Value,
)
from tpumigrate.analysis.placement.summary import nodes
from tpumigrate.analysis.project import Project
from tpumigrate.names.replacements import api_name


class Flow(Evaluator):
    def __init__(self, project: Project, files: Mapping[Path, File]) -> None:
        super().__init__(project, files)
        summaries = [file.summary for file in files.values()]
        self._members = frozenset[str]().union(*(each.members for each in summaries))
        self._set_from_outside = frozenset[str]().union(*(s.set_from_outside for s in summaries))

    def follow(self, expr: nodes.Expr, frame: Frame) -> Iterable[Value]:
        match expr:
            case nodes.Name():
                return name_values(self, expr, frame)
            case nodes.Call():
                return call_values(self, CallSite(expr, frame))
            case nodes.Import():
                found = self.imported(expr.dotted, frame.file)
            case nodes.Parameter():
                return parameter_values(self, expr.name, frame)
            case nodes.Attribute():
                found = self._attribute_values(expr, frame)
                if expr.name in self._set_from_outside:
                    found.append(Term(expr, frame))
            case nodes.Definition():
                return [_defined(expr.scope, frame)]
            case nodes.OtherPart():
                return [_defined(frame.file.summary.parts[expr.first_line][0], frame)]
            case nodes.Either():
                chosen = truth(self, expr.test, frame)
                options = expr.options if chosen is None else [expr.options[not chosen]]
                return [value for option in options for value in self.values(option, frame)]
            case nodes.Subscript() | nodes.Unpacked() | nodes.Element():
                return item_values(self, expr, frame)
        return found or [Term(expr, frame)]

    def imported(self, dotted: str, importer: File) -> list[Value]:
        def compute() -> list[Value]:
            location = self.project.locate(importer.path, dotted)
            if not (location and location.attributes and location.file in self.files):
                return []
            first, *rest = location.attributes
            found = module_attribute(self, first, self.files[location.file])
            for name in rest:
                found = [value for owner in found for value in self._attribute_of(owner, name)]
            return found

        return self.answer(importer.imported, dotted, compute, []) or []

    def _attribute_values(self, expr: nodes.Attribute, frame: Frame) -> list[Value]:
        base, name = expr.base, expr.name
        if name not in self._members:
            return []
        if isinstance(base, nodes.Call) and base.called == "super" and frame.outer:
            instance = frame.receiver or Instance(frame.outer, None)
            return member(self, instance, name, hierarchy(self, frame.outer)[1:])
        return [v for owner in self.values(base, frame) for v in self._attribute_of(owner, name)]

    def _attribute_of(self, owner: Value, name: str) -> list[Value]:
        match owner:
            case Instance():
                return member(self, owner, name)
            case Class():
                return member(self, Instance(owner.body, None), name, on_class=True)
            case Term(nodes.Import(module), frame):  # a module that was passed on
                dotted = f"{module}.{name}"
                dotted = api_name("tensorflow" + dotted[2:]) if dotted.startswith("tf.") else dotted
                return self.values(nodes.Import(dotted), frame)
        return []


def _defined(scope: nodes.Scope, frame: Frame) -> Function | Class:
    if scope.kind == "function":
        return Function(scope, frame)
    is_in_a_call = frame.arguments is not None
    return Class(Frame(frame.file, scope, frame) if is_in_a_call else frame.file.frame(scope))
