"""What `host_call` and `eval_metrics` send from the device to the host."""

import re

from tpumigrate.analysis.placement import containers
from tpumigrate.analysis.placement.answer import Rank, Sent
from tpumigrate.analysis.placement.expressions import Expr, last_name, passed
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.ranks import Ranks
from tpumigrate.analysis.placement.values import Function, Term, Value

PAIRS = {"eval_metrics": 4, "host_call": 7}
"""The spec's arguments that hold a function and its tensors, and their positions."""

_NAMED_AS_SCALAR = re.compile(
    r"(^|_)(loss|lr|rate|step|acc|accuracy|norm|mean|count|scalars?)$|^(mean|avg|max|min|num|total)_"
)


def note_sent(flow: Flow, spec: Term, keyword: str) -> None:
    call, frame = spec
    given = passed(call, PAIRS[keyword], keyword)
    if given is None and "**" in call[3]:
        given = "item", call[3]["**"], ("const", keyword)
    ranks, loss = Ranks(flow), last_name(passed(call, 2, "loss") or ("",))
    for pair in flow.terms(given, frame):
        if pair.expr[0] != "seq" or len(pair.expr[1]) != 2:
            continue
        function, tensors = pair.expr[1]
        wants_scalars = any(map(_logs_an_argument, flow.functions(function, pair.frame)))
        for value in flow.values(tensors, pair.frame):
            sent = tuple(
                _with_hints(tensor, name, wants_scalars or (name == loss != ""))
                for name, tensor in _inside(ranks, value, tensors)
            )
            frame.file.placement.sent.setdefault((call[4], keyword), set()).add(sent)


def _inside(ranks: Ranks, tensors: Value, written: Expr) -> list[tuple[str, Sent]]:
    """Each tensor, and what the source calls it."""
    items = containers.entries(ranks.flow, tensors)
    if items is None:
        whole = ranks.of_term(tensors) if isinstance(tensors, Term) else Sent(Rank.UNKNOWN)
        return [(last_name(written), whole)]
    return [(_name(key, item.expr), ranks.of(*item)) for key, item in items]


def _name(key: object, expr: Expr) -> str:
    if expr[0] == "item" and expr[2][0] == "const":
        return str(expr[2][1])
    own = last_name(expr[1] if expr[0] == "element" else expr)
    return key if isinstance(key, str) and "example" not in own else own


def _with_hints(sent: Sent, name: str, is_used_as_scalar: bool) -> Sent:
    """Where the ops do not settle it, the tensor's name and use are the last evidence."""
    name = name.lower()
    if sent.combine == "reduce_sum" and "loss" in name:
        return Sent(Rank.SCALAR)
    is_named = _NAMED_AS_SCALAR.search(name) and "example" not in name
    if sent.rank is Rank.UNKNOWN and (is_named or is_used_as_scalar):
        return Sent(Rank.LIKELY_SCALAR)
    return sent


def _logs_an_argument(function: Function) -> bool:
    """`summary.scalar("loss", loss)`, with nothing to reduce `loss` first."""
    scope = function.scope
    logged = (passed(c, 1, "tensor", "data") for c in scope.calls if last_name(c[1]) == "scalar")
    names = {value[1] for value in logged if value and value[0] == "name"}
    return bool(names.intersection(scope.parameters) - scope.assigned.keys())
