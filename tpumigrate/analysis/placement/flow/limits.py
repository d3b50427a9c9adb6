"""The limits that keep the analysis's time in proportion to the project, and their reporting."""

from dataclasses import dataclass

from tpumigrate.analysis.placement.flow.values import CallSite, Frame
from tpumigrate.analysis.placement.result import Position, Question, Span

# docs/tpu-hazards.md lists these.
VALUE_STEPS = 2_000
"""Expressions looked at to find the values of one expression."""
VALUE_DEPTH = 150
"""Names, attributes and calls that lie between an expression and its value."""
CALL_DEPTH = 50
"""Calls between an entry point and a function."""
CALL_CONTEXTS = 100
"""Different sets of arguments with which one entry point is followed into one function."""
PIPELINE_STEPS = 80
RANK_DEPTH = 25
"""Ops between a tensor and one that shows its rank."""
ORIGIN_STEPS = 500
"""Values looked at to tell whether one is a tensor."""


class Limits:
    """Whatever stops at a limit sets `reached`; the check that was under way reports it."""

    def __init__(self) -> None:
        self.reached = False

    def asking(self, question: Question, frame: Frame, where: Span | Position) -> "_Asking":
        """A context that records the question as unanswered if `reached` is set when it ends."""
        return _Asking(self, question, frame, where, self.reached)

    def asking_at(self, question: Question, site: CallSite) -> "_Asking":
        return _Asking(self, question, site.frame, site.call.span, self.reached)


@dataclass(slots=True)
class _Asking:
    limits: Limits
    question: Question
    frame: Frame
    where: Span | Position
    reached_outside: bool

    def __enter__(self) -> None:
        self.limits.reached = False

    def __exit__(self, *_error: object) -> None:
        if self.limits.reached:
            self.frame.file.placement.unanswered.setdefault(self.where, self.question)
        self.limits.reached = self.reached_outside
