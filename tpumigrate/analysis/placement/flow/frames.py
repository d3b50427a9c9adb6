"""Makes the frame of a call, by matching its arguments to the function's parameters."""

from tpumigrate.analysis.placement.flow.values import CallSite, Frame, Function, Term
from tpumigrate.analysis.placement.summary.nodes import DATA, Expr, Starred


def bind(function: Function, site: CallSite | None, *given: Expr, **named: Expr) -> Frame:
    """The frame of a call in the source, or of one that TensorFlow makes with these arguments."""
    scope, outer = function.scope, function.outer
    by_position: list[Term] = []
    arguments: dict[str, Term] = {}
    for source in (*function.partials, site) if site else function.partials:
        call, frame = source
        by_position += [
            Term(arg, frame) for arg in (call.args if source is site else call.args[1:])
        ]
        for keyword, value in call.keywords.items():
            arguments[keyword] = Term(value, frame)
    for expr in given:
        by_position.append(Term(expr, outer))
    for keyword, expr in named.items():
        arguments[keyword] = Term(expr, outer)
    matched = 0
    for name in scope.parameters[bool(function.receiver) : scope.positional]:
        if matched == len(by_position) or type(by_position[matched].expr) is Starred:
            break
        arguments.setdefault(name, by_position[matched])
        matched += 1
    return Frame(
        outer.file, scope, outer, arguments, function.receiver, site, by_position[matched:]
    )


def bind_to_data(function: Function) -> Frame:
    """The frame in which TensorFlow calls a function with a tensor for each required parameter."""
    scope = function.scope
    required = [name for name in scope.parameters[: scope.positional] if name not in scope.defaults]
    taken = bool(function.receiver) + sum(len(call.args[1:]) for call, _ in function.partials)
    return bind(function, None, *[DATA] * max(1, len(required) - taken))


def is_recursive(function: Function, site: CallSite) -> bool:
    """Whether this call of this function is already under way."""
    frame = site.frame
    while frame.caller:
        if frame.scope is function.scope and frame.caller.call is site.call:
            return True
        frame = frame.caller.frame
    return False
