"""Follows a dataset from the TPU that reads it back to its source."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tpumigrate.analysis.placement import containers, vocabulary
from tpumigrate.analysis.placement.answer import Batch, Place
from tpumigrate.analysis.placement.expressions import PARAMS, Expr, last_name, passed, unpacks
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.reach import Reach, mark, on_data
from tpumigrate.analysis.placement.values import Frame, Term, Value, bind

BATCHERS = {
    "batch": (0, 1),
    "padded_batch": (0, 3),
    "map_and_batch": (1, 3),
    "map_and_batch_with_legacy_function": (1, 3),
}
"""The positions of `batch_size` and of `drop_remainder`."""

_DROPS = {"batch_and_drop_remainder": "batch", "padded_batch_and_drop_remainder": "padded_batch"}
_NESTS = {"interleave", "flat_map", "parallel_interleave"}
_REGROUPS = {"group_by_window", "bucket_by_sequence_length", "rebatch", "ragged_batch"}
_DEPTH = 80


@dataclass(frozen=True)
class Reader:
    """What reads the pipeline, and what the steps after this one have done."""

    mode: str
    for_estimator: bool
    size: Term | None = None
    """The batch size that the estimator was given."""
    batched: bool = False
    shaped: bool = False


class Pipelines:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self._seen: set[tuple[int, Frame, str, bool, bool]] = set()
        self._shaping: dict[tuple[int, int, Place], bool] = {}
        self._depth = 0

    def feed(self, values: Iterable[Value], reader: Reader) -> None:
        self._depth += 1
        for value in values if self._depth < _DEPTH else ():
            if isinstance(value, Term):
                key = id(value.expr), value.frame, reader.mode, reader.batched, reader.shaped
                if key not in self._seen:
                    self._seen.add(key)
                    self._step(value, reader)
        self._depth -= 1

    def _feed_from(self, expr: Expr | None, frame: Frame, reader: Reader) -> None:
        self.feed(self.flow.values(expr, frame), reader)

    def _step(self, term: Term, reader: Reader) -> None:
        expr, frame = term
        if expr[0] in ("item", "part"):  # of what an iterator gave
            self._feed_from(expr[1], frame, reader)
        elif expr[0] != "call":
            for _, item in containers.entries(self.flow, term) or ():
                self._feed_from(*item, reader)
        else:
            self._call(term, reader)

    def _call(self, term: Term, reader: Reader) -> None:
        call, frame = term
        callee, name = call[1], last_name(call[1])
        if frame.scope.kind == "function":
            mark(frame, Place.INPUT)
        if name == "get_next" and _sets_shape(Term(other, frame) for other in frame.scope.calls):
            reader = replace(reader, shaped=True)
        if callee[0] != "attr":
            if name in ("zip", "sample_from_datasets", "make_one_shot_iterator", "iter"):
                for source in call[2] if name == "zip" else call[2][:1]:
                    self._feed_from(source, frame, reader)
            return
        if name == "apply":
            transformation = passed(call, 0, "transformation_func")
            if functions := self.flow.functions(transformation, frame):
                applied = Term(("call", callee, [callee[1]], {}, call[4]), frame)
                for function in functions:
                    self.feed(self.flow.returned(bind(function, applied)), reader)
                return
            steps = [t for t in self.flow.terms(transformation, frame) if t.expr[0] == "call"]
            readers = [self._transform(step, reader) for step in steps]
            reader = readers[0] if readers else replace(reader, batched=True)
        elif name == "concatenate":
            self._feed_from(passed(call, 0, "dataset"), frame, reader)
        else:
            reader = self._transform(term, reader)
        self._feed_from(callee[1], frame, reader)

    def _transform(self, term: Term, reader: Reader) -> Reader:
        """Takes note of one step, and returns the reader as the step before it sees it."""
        call, frame = term
        name = last_name(call[1])
        if name in BATCHERS or name in _DROPS:
            if not reader.batched:
                self._note_batch(term, name, reader)
            else:
                frame.file.placement.inner_batches.add(call[4])
            reader = replace(reader, batched=True, shaped=reader.shaped or "padded" in name)
        elif name in _REGROUPS:
            reader = replace(reader, batched=True, shaped=True)
        if name.startswith("map") or name in _NESTS:
            mapped = [on_data(f) for f in self.flow.functions(passed(call, 0, "map_func"), frame)]
            shaping = [self._run_mapped(inner, reader) for inner in mapped]
            if name in _NESTS:
                self.feed(
                    (value for inner in mapped for value in self.flow.returned(inner)), reader
                )
                # The elements before this step are not the ones that the TPU gets.
                return replace(reader, batched=True, shaped=True)
            reader = replace(reader, shaped=reader.shaped or any(shaping))
        return reader

    def _run_mapped(self, frame: Frame, reader: Reader) -> bool:
        """Says whether the function sets a shape."""
        place = Place.INPUT if reader.shaped else Place.INPUT | Place.SHAPES_INPUT
        key = id(frame.scope), id(frame.receiver and frame.receiver.body.scope), place
        if key in self._shaping:
            return self._shaping[key]
        # What its helpers return, it may be about to give a shape.
        called = {last_name(call[1]) for call in frame.scope.calls}
        reach = Reach(self.flow, Place.INPUT if called & {"set_shape", "ensure_shape"} else place)
        reach.visit(frame)
        mark(frame, place)
        return self._shaping.setdefault(key, _sets_shape(reach.noted))

    def _note_batch(self, term: Term, name: str, reader: Reader) -> None:
        call, frame = term
        size_at, drop_at = BATCHERS[_DROPS.get(name, name)]
        drops = [t.expr for t in self.flow.terms(passed(call, drop_at, "drop_remainder"), frame)]
        keeps = all(each == ("const", False) for each in drops)
        is_static = name in _DROPS or not keeps or unpacks(call) or reader.shaped
        sizes = self.flow.terms(passed(call, size_at, "batch_size"), frame)
        ignores = reader.for_estimator and bool(sizes) and all(map(self._is_fixed, sizes))
        given = self.flow.terms(*reader.size) if ignores and reader.size else []
        equals = len(given) == len(sizes) == 1 and _spelling(given[0]) == _spelling(sizes[0])
        in_sight = self.flow.terms(("name", "params", call[4][0]), frame) if equals else []
        equals = [term.expr for term in in_sight] == [PARAMS]
        batch = Batch(reader.mode, reader.for_estimator, is_static, ignores, equals)
        frame.file.placement.batches.setdefault(call[4], set()).add(batch)

    def _is_fixed(self, size: Term) -> bool:
        """A number or a flag. Arithmetic may be a share for each host, so it is let be."""
        match size.expr:
            case ("const", int()):
                return True
            case ("import", name):
                return "FLAGS" in name
            case ("attr", base, _):
                return last_name(base) in ("FLAGS", "args")
        return False


def _spelling(size: Term) -> object:
    return size.expr[1] if size.expr[0] == "const" else last_name(size.expr)


def _sets_shape(calls: Iterable[Term]) -> bool:
    for call, _ in calls:
        if last_name(call[1]) in vocabulary.SETS_SHAPE:
            shape = passed(call, int(call[1][0] == "import"), "shape")
            if not (shape and shape[0] == "seq" and ("const", -1) in shape[1][:1]):
                return True
    return False
