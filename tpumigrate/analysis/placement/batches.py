"""The size of the batches that a step of an input pipeline makes."""

from collections.abc import Iterator
from dataclasses import dataclass

from tpumigrate.analysis.placement import call_names
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.flow.names import variable_values
from tpumigrate.analysis.placement.flow.values import CallSite, Frame, Term
from tpumigrate.analysis.placement.result import Batch, Span
from tpumigrate.analysis.placement.summary import nodes
from tpumigrate.analysis.placement.summary.nodes import Expr, is_constant, last_name


@dataclass(frozen=True)
class Consumer:
    """What reads a pipeline, and what the steps between it and the current one do."""

    mode: str
    is_estimator: bool
    batch_size: Term | None = None
    """The one that the estimator was given."""
    is_batched: bool = False
    is_shaped: bool = False


def record_batch(flow: Flow, step: CallSite, consumer: Consumer) -> None:
    call, frame = step
    if consumer.is_batched:
        frame.file.placement.inner_batches.add(call.span)
        return
    size_at, drop_at = call_names.BATCH_POSITIONS[call.called]
    drops = flow.terms(call.argument(drop_at, "drop_remainder"), frame)
    may_drop = drop_at is None or not all(is_constant(each.expr, False) for each in drops)
    is_static = may_drop or call.unpacks_arguments or consumer.is_shaped
    sizes = [term.expr for term in flow.terms(call.argument(size_at, "batch_size"), frame)]
    ignores_params = consumer.is_estimator and bool(sizes) and all(map(_is_fixed, sizes))
    given = flow.terms(*consumer.batch_size) if ignores_params and consumer.batch_size else []
    repeats = len(given) == len(sizes) == 1 and _spelling(given[0].expr) == _spelling(sizes[0])
    owners = frozenset(_params_owners(flow, frame) if repeats else ())
    batch = Batch(consumer.mode, consumer.is_estimator, is_static, ignores_params, owners)
    frame.file.placement.batches.setdefault(call.span, set()).add(batch)


def _is_fixed(size: Expr) -> bool:
    """A number or a flag. Arithmetic may be a share for each host, so it does not count."""
    match size:
        case nodes.Constant(int()):
            return True
        case nodes.Import(dotted):
            return "FLAGS" in dotted
        case nodes.Attribute(base):
            return last_name(base) in ("FLAGS", "args")
    return False


def _spelling(size: Expr) -> object:
    return size.value if isinstance(size, nodes.Constant) else last_name(size)


def _params_owners(flow: Flow, frame: Frame | None) -> Iterator[Span]:
    """The functions around a frame whose `params` is the estimator's, and is never changed."""
    while frame:
        match variable_values(flow, "params", frame):
            case [Term(nodes.PARAMS)]:
                yield frame.scope.span
        frame = frame.outer
