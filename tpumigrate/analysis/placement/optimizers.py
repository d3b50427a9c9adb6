"""Finds the updates in a model_fn that leave out the other cores' gradients."""

from tpumigrate.analysis.placement import vocabulary
from tpumigrate.analysis.placement.expressions import Expr, last_name, passed
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.reach import Reach
from tpumigrate.analysis.placement.values import Frame, Instance, Term, Value

_HELPERS = "tpu_support.cross_shard."
OPTIMIZER_ARGUMENT = {"create_train_op": 1, "optimize_loss": 3}


def note_lone_updates(flow: Flow, reach: Reach) -> None:
    names = [last_name(call.expr[1]) for call in reach.noted]
    if reach.uses_mesh or not vocabulary.SUMS_OVER_CORES.isdisjoint(names):
        return
    for name, (call, frame) in zip(names, reach.noted, strict=True):
        # One optimizer that hands on to another is judged where it is used.
        if name not in vocabulary.UPDATES or frame.scope.name in vocabulary.UPDATES:
            continue
        if name in OPTIMIZER_ARGUMENT:
            optimizer = passed(call, OPTIMIZER_ARGUMENT[name], "optimizer")
        else:
            optimizer = call[1][1] if call[1][0] == "attr" else None
        gradients = passed(call, 0, "grads_and_vars") if name == "apply_gradients" else None
        is_averaged = gradients and gradients[0] == "call" and _HELPERS in str(gradients[1][1])
        if not is_averaged and _is_plain(flow, optimizer, frame):
            frame.file.placement.lone_updates.add(call[4])


def _is_plain(flow: Flow, optimizer: Expr | None, frame: Frame, depth: int = 0) -> bool:
    """Whether every optimizer that this can be is known, and works on one core alone."""
    values = [
        value
        for value in flow.values(optimizer, frame)
        if not (isinstance(value, Term) and value.expr == ("const", None))
    ]
    return bool(values) and depth < 4 and all(_works_alone(flow, v, depth) for v in values)


def _works_alone(flow: Flow, value: Value, depth: int) -> bool:
    if isinstance(value, Instance) and value.made_by:
        line = flow.lineage(value.body)
        names = [last_name(base) for body in line for base in body.scope.bases]
        if any("cross_replica_sum" in b.file.outline.called for b in line):
            return False
        if any("CrossShardOptimizer" in b.file.outline.called for b in line):
            return False
        call = value.made_by
    elif isinstance(value, Term) and value.expr[0] == "call":
        call, names = value, [flow.name_of(value)]
    else:
        return isinstance(value, Term) and value.expr[0] == "const"  # `optimize_loss(..., "Adam")`
    if any("CrossShard" in name for name in names):
        return False
    if not any(name.endswith("Optimizer") or ".optimizers." in name for name in names):
        return False
    inner = passed(call.expr, 0, "opt", "optimizer")
    wraps = any(
        "Optimizer" in last_name(term.expr[1]) or _HELPERS in flow.name_of(term)
        for term in flow.terms(inner, call.frame)
        if term.expr[0] == "call"
    ) or "opt" in last_name(inner or ("",))
    return not wraps or _is_plain(flow, inner, call.frame, depth + 1)
