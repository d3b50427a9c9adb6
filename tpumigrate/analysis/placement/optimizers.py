"""Finds the updates in a model_fn that leave out the other cores' gradients."""

from tpumigrate.analysis.placement import call_names
from tpumigrate.analysis.placement.call_graph import CallGraphWalk
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.flow.calls import library_name
from tpumigrate.analysis.placement.flow.classes import base_names, hierarchy
from tpumigrate.analysis.placement.flow.values import CallSite, Frame, Instance, Term, Value
from tpumigrate.analysis.placement.result import Question
from tpumigrate.analysis.placement.summary.nodes import (
    Call,
    Constant,
    Expr,
    is_constant,
    last_name,
)

_SUPPORT_MODULE = "tpu_support.cross_shard."


def record_unaveraged_updates(flow: Flow, walk: CallGraphWalk) -> None:
    if walk.uses_mesh or any(c.called in call_names.SUMS_OVER_CORES for c, _ in walk.collected):
        return
    for site in walk.collected:
        call, frame = site
        # An optimizer that hands on to another is judged where it is used.
        if call.called in call_names.UPDATES and frame.scope.name not in call_names.UPDATES:
            position = call_names.OPTIMIZER_POSITIONS.get(call.called)
            optimizer = call.receiver if position is None else call.argument(position, "optimizer")
            with flow.limits.asking_at(Question.OPTIMIZER, site):
                if not _has_averaged_gradients(flow, site) and _is_plain(
                    flow, optimizer, frame, ()
                ):
                    frame.file.placement.unaveraged_updates.add(call.span)


def _has_averaged_gradients(flow: Flow, site: CallSite) -> bool:
    call, frame = site
    gradients = call.argument(0, "grads_and_vars") if call.called == "apply_gradients" else None
    return any(_SUPPORT_MODULE in library_name(flow, made) for made in flow.calls(gradients, frame))


def _is_plain(flow: Flow, optimizer: Expr | None, frame: Frame, wrappers: tuple[Call, ...]) -> bool:
    """Whether every optimizer that this can be is known, and works on one core alone."""
    values = flow.values(optimizer, frame)
    values = [v for v in values if not (isinstance(v, Term) and is_constant(v.expr, None))]
    return bool(values) and all(_works_alone(flow, value, wrappers) for value in values)


def _works_alone(flow: Flow, optimizer: Value, wrappers: tuple[Call, ...]) -> bool:
    match optimizer:
        case Instance(body, CallSite() as made):
            files = (each.file for each in hierarchy(flow, body))
            if any(file.calls_any("cross_replica_sum", "CrossShardOptimizer") for file in files):
                return False
            names = base_names(flow, body)
        case Term(Call() as call, frame):
            made = CallSite(call, frame)
            names = [library_name(flow, made)]
        case Term(Constant()):  # `optimize_loss(..., "Adam")`
            return True
        case _:
            return False
    if any("CrossShard" in name for name in names):
        return False
    if not any(name.endswith("Optimizer") or ".optimizers." in name for name in names):
        return False
    inner = made.call.argument(0, "opt", "optimizer")
    wraps_another = "opt" in last_name(inner) or any(
        "Optimizer" in site.call.called or _SUPPORT_MODULE in library_name(flow, site)
        for site in flow.calls(inner, made.frame)
    )
    if not wraps_another or made.call in wrappers:
        return True
    return _is_plain(flow, inner, made.frame, (*wrappers, made.call))
