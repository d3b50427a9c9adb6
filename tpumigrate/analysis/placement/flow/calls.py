"""What a call runs, and what it returns."""

from collections.abc import Iterator

from tpumigrate.analysis.placement import call_names
from tpumigrate.analysis.placement.flow.classes import as_functions, methods
from tpumigrate.analysis.placement.flow.evaluation import Evaluator
from tpumigrate.analysis.placement.flow.frames import bind, is_recursive
from tpumigrate.analysis.placement.flow.values import (
    CallSite,
    Class,
    Frame,
    Function,
    Instance,
    Term,
    Value,
)
from tpumigrate.analysis.placement.summary.nodes import Attribute, Expr, Import


def functions(flow: Evaluator, expr: Expr | None, frame: Frame) -> list[Function]:
    """What runs when the expression is called, constructors apart."""
    return [f for value in flow.values(expr, frame) for f in as_functions(flow, value)]


def frames_entered(flow: Evaluator, site: CallSite) -> list[Frame]:
    """The runs of the project's functions and constructors that a call starts."""
    frames = []
    for value in flow.values(site.call.callee, site.frame):
        if isinstance(value, Class):
            called = methods(flow, Instance(value.body, site), "__init__")
        else:
            called = as_functions(flow, value)
        frames += [bind(function, site) for function in called]
    return frames


def library_name(flow: Evaluator, site: CallSite) -> str:
    """The dotted name of what a call calls; empty unless that is outside the project."""
    callee = site.call.callee
    if isinstance(callee, Attribute):
        return ""
    names = (term.expr for term in flow.terms(callee, site.frame))
    return next((name.dotted for name in names if isinstance(name, Import)), "")


def call_values(flow: Evaluator, site: CallSite) -> Iterator[Value]:
    call, frame = site
    if call.called == "partial" or call.called in call_names.WRAPS_A_FUNCTION:
        wrapped = call.argument(int(call.called == "make_template"), "func", "func_", "f")
        if inner := functions(flow, wrapped, frame):
            partials = (site,) if call.called == "partial" else ()
            yield from (
                Function(f.scope, f.outer, f.receiver, f.partials + partials) for f in inner
            )
            return
    is_followed = False
    for value in flow.values(call.callee, frame):
        if isinstance(value, Class):
            is_followed = True
            yield Instance(value.body, site)
        for function in as_functions(flow, value):
            is_followed |= bool(function.scope.returns)
            if not is_recursive(function, site):
                yield from flow.returned(bind(function, site))
    if not is_followed:
        yield Term(call, frame)
