"""The limits that keep the analysis's time in proportion to the project, and their reporting."""

from dataclasses import dataclass

from tpumigrate.analysis.placement import result
from tpumigrate.analysis.placement.flow.values import CallSite, File, Frame
from tpumigrate.analysis.placement.result import Position, Question, Span

# docs/tpu-hazards.md lists these.
VALUE_STEPS = 2_000
"""Expressions looked at to find the values of one expression."""
VALUE_OVERRUNS = 20
"""Expressions that may use up those steps. In code so tangled, thousands more would."""
VALUE_STEPS_LATER = 40
"""What each expression gets after that."""
VALUE_DEPTH = 150
"""Names, attributes and calls that lie between an expression and its value."""
CALL_DEPTH = 50
"""Calls between an entry point and a function."""
CALL_CONTEXTS = 100
"""Different sets of arguments with which one entry point is followed into one function."""
PIPELINE_STEPS = 80
RANK_DEPTH = 25
"""Ops between a tensor and one that shows its rank."""
INFEED_DEPTH = 400
"""Expressions between what a TPU is fed and the op that shows its type."""
INFEED_STEPS = 20_000
"""Expressions looked at to find the types that one pipeline feeds."""
ORIGIN_STEPS = 500
"""Values looked at to tell whether one is a tensor."""


class Limits:
    """Whatever stops at a limit sets `reached`; the check that was under way reports it."""

    def __init__(self) -> None:
        self.reached = False

    def asking(self, question: Question, frame: Frame, where: Span | Position) -> "_Asking":
        """A context that records the question as unanswered if `reached` is set when it ends.

        An exception in it is recorded too, and the analysis goes on with the next question.
        """
        return _Asking(self, question, frame.file, where, self.reached)

    def asking_at(self, question: Question, site: CallSite) -> "_Asking":
        return _Asking(self, question, site.frame.file, site.call.span, self.reached)

    def reading(self, file: File) -> "_Asking":
        """The same for work that belongs to no one call of a file."""
        return _Asking(self, Question.CALLEE, file, result.WHOLE_FILE, self.reached)


@dataclass(slots=True)
class _Asking:
    limits: Limits
    question: Question
    file: File
    where: tuple[int, ...]
    reached_outside: bool

    def __enter__(self) -> None:
        self.limits.reached = False

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        has_failed = isinstance(error, Exception)
        if has_failed:
            self.file.placement.failures.setdefault(self.where, repr(error))
        elif self.limits.reached:
            self.file.placement.unanswered.setdefault(self.where, self.question)
        self.limits.reached = self.reached_outside
        return has_failed
