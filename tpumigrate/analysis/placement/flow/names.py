"""The values of variables, and of what is imported from the project's other files."""

from tpumigrate.analysis.placement.flow.evaluation import Evaluator
from tpumigrate.analysis.placement.flow.values import File, Frame, Term, Value
from tpumigrate.analysis.placement.summary.nodes import Name


def name_values(flow: Evaluator, name: Name, frame: Frame) -> list[Value]:
    """The name itself if nothing is known of it, as for a builtin."""
    if not any(name.sources):
        starred = [] if name.sources else _star_imported(flow, name.name, frame.file)
        return starred or [Term(name, frame)]
    found = []
    for assignments in name.sources:
        for value, scope in assignments:
            found += flow.values(value, frame if scope is frame.scope else frame.of_scope(scope))
    return found


def variable_values(flow: Evaluator, name: str, owner: Frame) -> list[Value]:
    """Every value that one of a scope's own variables ever has."""
    assignments = owner.scope.variables.get(name, ())
    return [v for value, scope in assignments for v in flow.values(value, owner.of_scope(scope))]


def module_attribute(flow: Evaluator, name: str, file: File) -> list[Value]:
    if name in file.module_frame.scope.variables:
        return variable_values(flow, name, file.module_frame)
    return _star_imported(flow, name, file)


def _star_imported(flow: Evaluator, name: str, file: File) -> list[Value]:
    return [v for prefix in file.summary.star_imports for v in flow.imported(prefix + name, file)]
