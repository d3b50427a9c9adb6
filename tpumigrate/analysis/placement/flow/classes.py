"""The bases, methods and attributes of the project's classes."""

from tpumigrate.analysis.placement.flow.evaluation import Evaluator
from tpumigrate.analysis.placement.flow.frames import bind
from tpumigrate.analysis.placement.flow.names import variable_values
from tpumigrate.analysis.placement.flow.values import Class, Frame, Function, Instance, Value
from tpumigrate.analysis.placement.summary.nodes import Scope, last_name


def hierarchy(flow: Evaluator, body: Frame) -> list[Frame]:
    """The body of a class, then those of its ancestors in the project, depth first."""

    def compute() -> list[Frame]:
        bases = (
            value for base in body.scope.bases for value in flow.values(base, body.outer or body)
        )
        above = (hierarchy(flow, base.body) for base in bases if isinstance(base, Class))
        return list(dict.fromkeys([body, *(ancestor for each in above for ancestor in each)]))

    return flow.answer(body.cache, "hierarchy", compute, []) or [body]


def base_names(flow: Evaluator, body: Frame) -> list[str]:
    """The names of a class's ancestors, inside the project or not."""
    return [last_name(base) for each in hierarchy(flow, body) for base in each.scope.bases]


def methods(flow: Evaluator, instance: Instance, name: str) -> list[Function]:
    return [value for value in member(flow, instance, name) if isinstance(value, Function)]


def as_functions(flow: Evaluator, value: Value) -> list[Function]:
    """What runs when the value is called, unless it is a class."""
    if isinstance(value, Instance):
        return methods(flow, value, "__call__") or methods(flow, value, "call")
    return [value] if isinstance(value, Function) else []


def member(
    flow: Evaluator,
    instance: Instance,
    name: str,
    classes: list[Frame] | None = None,
    on_class: bool = False,
) -> list[Value]:
    """The values of `instance.name`, looked for in `classes` if they are given."""
    found: list[Value] = []
    for body in hierarchy(flow, instance.class_body) if classes is None else classes:
        for expr, scope in body.file.attribute_assignments(body.scope, name):
            found += flow.values(expr, _method_frame(flow, instance, body, scope))
        if name in body.scope.variables:
            for value in variable_values(flow, name, body):
                found += _bound(flow, value, instance, on_class)
            break
    return found


def _bound(flow: Evaluator, value: Value, instance: Instance, on_class: bool) -> list[Value]:
    """What a class's variable becomes when it is read from an instance, or from the class."""
    if not isinstance(value, Function):
        return [value]
    decorators = [last_name(decorator) for decorator in value.scope.decorators]
    if "staticmethod" in decorators or (on_class and "classmethod" not in decorators):
        return [value]
    method = Function(value.scope, value.outer, instance, value.partials)
    if "property" not in decorators:
        return [method]
    if value.scope not in instance.method_frames:
        instance.method_frames[value.scope] = bind(method, None)
    return flow.returned(instance.method_frames[value.scope])


def _method_frame(flow: Evaluator, instance: Instance, body: Frame, scope: Scope) -> Frame:
    """The run of a method, or of a function inside one, that sets an instance's attributes."""
    if scope not in instance.method_frames:
        if scope.parent and scope.parent is not body.scope:
            outer = _method_frame(flow, instance, body, scope.parent)
            frame = Frame(body.file, scope, outer)
        elif instance.made_by and scope.name == "__init__" and _constructs(flow, body, instance):
            frame = bind(Function(scope, body, instance), instance.made_by)
        else:
            frame = Frame(body.file, scope, body, None, instance)
        instance.method_frames[scope] = frame
    return instance.method_frames[scope]


def _constructs(flow: Evaluator, body: Frame, instance: Instance) -> bool:
    """Whether this class's `__init__` is the one that gets the arguments of the instance."""
    classes = hierarchy(flow, instance.class_body)
    return body is next((each for each in classes if "__init__" in each.scope.variables), None)
