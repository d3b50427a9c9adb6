"""Marks every function that a first one calls, directly or not."""

from collections import Counter
from collections.abc import Callable

from tpumigrate.analysis.placement import containers, vocabulary
from tpumigrate.analysis.placement.answer import Origin, Place
from tpumigrate.analysis.placement.expressions import DATA, Expr, initial_value, last_name
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.origins import origin_of
from tpumigrate.analysis.placement.values import Frame, Function, Term, bind

_VISITS = 6
"""How many callers are told apart, for a function whose arguments matter."""
_DEPTH = 50
_NOTED = (
    vocabulary.SPECS
    | vocabulary.UPDATES
    | vocabulary.SUMS_OVER_CORES
    | vocabulary.SETS_SHAPE
    | vocabulary.EDITS_COLLECTION
    | {"_replace"}
)
_MESH = ("mesh_tensorflow", "mtf")


def on_data(function: Function) -> Frame:
    """The frame in which TensorFlow calls a function with tensors."""
    scope = function.scope
    required = [name for name in scope.parameters[: scope.positional] if name not in scope.defaults]
    taken = bool(function.receiver) + sum(len(call.expr[2]) - 1 for call in function.presets)
    return bind(function, None, *[DATA] * max(1, len(required) - taken))


def mark(frame: Frame, place: Place) -> None:
    functions = frame.file.placement.functions
    functions[frame.scope.span] = functions.get(frame.scope.span, Place.HOST) | place


class Reach:
    def __init__(
        self, flow: Flow, place: Place, on_call: Callable[[Expr, Frame], None] | None = None
    ) -> None:
        self.flow, self.place, self._on_call = flow, place, on_call
        self.noted: list[Term] = []
        """The calls met on the way that other parts of the survey look into."""
        self.frames: list[Frame] = []
        self.uses_mesh = False
        self._visits: Counter[tuple[int, int]] = Counter()
        self._depth = 0

    def visit(self, frame: Frame) -> None:
        key = id(frame.scope), id(frame.receiver and frame.receiver.body.scope)
        if self._visits[key] >= _VISITS or self._depth > _DEPTH:
            return
        visits, self._visits[key] = self._visits[key], _VISITS  # not again while it runs
        self._depth += 1
        self.frames.append(frame)
        mark(frame, self.place)
        if self.place is not Place.MODEL_SETUP:
            for name in frame.scope.probes:
                self._probe(name, frame)
        untaken = self._untaken(frame) if Place.DEVICE in self.place else []
        for call in frame.scope.calls:
            if not any(first <= call[4][0] <= last for first, last in untaken):
                self.follow(call, frame)
        self._depth -= 1
        if frame.read_arguments or (frame.outer and frame.outer.read_arguments):
            self._visits[key] = visits + 1

    def _untaken(self, frame: Frame) -> list[tuple[int, int]]:
        """The lines that constants from the caller or the constructor switch off."""
        untaken, branches = [], frame.file.placement.branches
        depends_on_caller = frame.read_arguments
        for test, needed, first, last in frame.scope.switches:
            values = self.flow.values(test, frame)
            is_off = bool(values) and all(
                isinstance(value, Term) and value.expr == ("const", not needed) for value in values
            )
            branches[first, last] = branches.get((first, last), False) or not is_off
            if is_off:
                untaken.append((first, last))
        frame.read_arguments = depends_on_caller or bool(untaken)
        return untaken

    def _probe(self, name: Expr, frame: Frame) -> None:
        origins = frame.file.placement.origins
        before = origins.get(name[1:], Origin.PYTHON)
        if before < Origin.DATA and (found := origin_of(self.flow, name, frame)) > before:
            origins[name[1:]] = found

    def follow(self, call: Expr, frame: Frame) -> None:
        _, callee, args, keywords, where = call
        name = last_name(callee)
        if self._on_call:
            self._on_call(call, frame)
        if name in _NOTED:
            self.noted.append(Term(call, frame))
        elif name in vocabulary.MAKES_VARIABLE:
            if origin_of(self.flow, initial_value(call), frame) >= Origin.TENSOR:
                frame.file.placement.tensor_variables.add(where)
        if callee[0] == "import" and callee[1].partition(".")[0] in _MESH:
            self.uses_mesh = True
        if entered := self.flow.entered(Term(call, frame)):
            for inner in entered:
                self.visit(inner)
            return
        given = [value for key, value in keywords.items() if key in vocabulary.FUNCTION_KEYWORDS]
        if name in vocabulary.CALLS_ITS_ARGUMENTS and (callee[0] != "attr" or name != "map"):
            given = [*args, *keywords.values()]
        for expr in given if self.place is not Place.MODEL_SETUP else ():
            self.run_all(expr, frame)

    def run_all(self, expr: Expr, frame: Frame, depth: int = 0) -> None:
        """Visit a function that TensorFlow is given, or each in a list such as `tf.case` takes."""
        for value in self.flow.values(expr, frame):
            for function in self.flow.as_functions(value):
                self.visit(on_data(function))
            for _, item in (depth < 2 and containers.entries(self.flow, value)) or ():
                self.run_all(*item, depth + 1)
