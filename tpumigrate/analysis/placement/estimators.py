"""What a TPUEstimator runs on the TPU, and the pipelines that feed it."""

from collections.abc import Iterator

from tpumigrate.analysis.placement import vocabulary
from tpumigrate.analysis.placement.answer import Place
from tpumigrate.analysis.placement.expressions import DATA, PARAMS, UNKNOWN, Expr, last_name, passed
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.host_pairs import PAIRS, note_sent
from tpumigrate.analysis.placement.optimizers import note_lone_updates
from tpumigrate.analysis.placement.pipelines import Pipelines, Reader
from tpumigrate.analysis.placement.reach import Reach, mark
from tpumigrate.analysis.placement.values import Frame, Function, Instance, Term, bind

_SIZES = {
    "train": (5, "train_batch_size"),
    "evaluate": (6, "eval_batch_size"),
    "predict": (7, "predict_batch_size"),
}
_MAKES_SPEC = {*vocabulary.SPECS, "_replace"}
_MODEL_ARGUMENTS = {"features": DATA, "labels": DATA, "params": PARAMS, "mode": UNKNOWN}


class Estimators:
    def __init__(self, flow: Flow, pipelines: Pipelines) -> None:
        self.flow, self.pipelines = flow, pipelines
        self._judged: set[int] = set()
        """The spec calls whose estimator is known."""

    def made(self, estimator: Term) -> None:
        """For a call of TPUEstimator."""
        on_tpu = self._uses_tpu(estimator)
        place = Place.DEVICE | Place.MODEL_FN
        steps = self._setting(estimator, 0, "iterations_per_loop", "steps_per_execution")
        if not steps or any(each != ("const", 1) for each in steps):
            place |= Place.LONG_LOOP
        # With BROADCAST input the host takes the first core's tensors as they are.
        inputs = self._setting(estimator, 3, "per_host_input_for_training")
        pairs = [] if inputs and {*map(last_name, inputs)} == {"BROADCAST"} else list(PAIRS)
        if self._is_false(estimator, "eval_on_tpu"):
            pairs = [keyword for keyword in pairs if keyword != "eval_metrics"]
        for model_fn in self.flow.functions(passed(estimator.expr, 0, "model_fn"), estimator.frame):
            self._run(model_fn, place if on_tpu else Place.HOST, pairs)

    def returned(self, spec: Term) -> None:
        """A function that makes a spec is a model_fn, or part of one, even if no caller shows."""
        frame = spec.frame
        if id(spec.expr) not in self._judged and frame.outer and frame.scope.kind == "function":
            is_method = frame.scope.parameters[:1] == ["self"]
            receiver = Instance(frame.outer, None) if is_method else None
            function = Function(frame.file, frame.scope, frame.outer, receiver)
            self._run(function, Place.DEVICE | Place.MODEL_FN | Place.LONG_LOOP, list(PAIRS))

    def _run(self, model_fn: Function, place: Place, pairs: list[str]) -> None:
        names = model_fn.scope.parameters
        known = {name: value for name, value in _MODEL_ARGUMENTS.items() if name in names}
        frame = bind(model_fn, None, **known)
        if "features" not in known:
            frame.arguments = None
        reach = Reach(self.flow, place)
        reach.visit(frame)
        specs = [call for call in reach.noted if last_name(call.expr[1]) in _MAKES_SPEC]
        self._judged.update(id(spec.expr) for spec in specs)
        if place:
            note_lone_updates(self.flow, reach)
            if any(map(self._drops_summaries, reach.noted)):
                for reached in reach.frames:
                    mark(reached, Place.NO_SUMMARIES)
            for spec in specs:
                for keyword in pairs:
                    note_sent(self.flow, spec, keyword)

    def _drops_summaries(self, call: Term) -> bool:
        if last_name(call.expr[1]) not in vocabulary.EDITS_COLLECTION:
            return False
        keys = self.flow.terms(passed(call.expr, 0, "name", "key"), call.frame)
        return any(last_name(key.expr) == "SUMMARIES" for key in keys)

    def consumed(self, estimator: Expr, mode: str, input_fn: Term, frame: Frame) -> None:
        """For `estimator.train(input_fn)` and its like."""
        for made in self._tpu_estimators(estimator, frame):
            if self._uses_tpu(made) and not (
                mode == "evaluate" and self._is_false(made, "eval_on_tpu")
            ):
                size = passed(made.expr, *_SIZES[mode])
                reader = Reader(mode, True, Term(size, made.frame) if size else None)
                for function in self.flow.functions(*input_fn):
                    self.feed(function, reader)

    def feed(self, input_fn: Function, reader: Reader) -> None:
        frame = bind(input_fn, None, params=PARAMS)
        mark(frame, Place.INPUT)
        self.pipelines.feed(self.flow.returned(frame), reader)

    def _tpu_estimators(self, expr: Expr, frame: Frame) -> Iterator[Term]:
        for value in self.flow.values(expr, frame):
            if isinstance(value, Instance) and value.made_by:
                line = [body.scope for body in self.flow.lineage(value.body)]
                names = {line[0].name, *(last_name(base) for up in line for base in up.bases)}
                if names & vocabulary.ESTIMATORS:
                    yield value.made_by
            elif isinstance(value, Term) and value.expr[0] == "call":
                if self.flow.name_of(value).rpartition(".")[2] in vocabulary.ESTIMATORS:
                    yield value

    def _uses_tpu(self, estimator: Term) -> bool:
        called = estimator.frame.file.outline.called
        runs = called & {*vocabulary.CONSUMERS, "train_and_evaluate"}
        if called & {"export_saved_model", "export_savedmodel"} and not runs:
            return False  # a script that only exports, mostly for CPUs
        strategy = passed(estimator.expr, None, "strategy")
        if strategy and last_name(strategy) == "default_strategy":
            return False
        return passed(estimator.expr, 4, "use_tpu") != ("const", False)

    def _is_false(self, call: Term, keyword: str) -> bool:
        return passed(call.expr, None, keyword) == ("const", False)

    def _setting(self, estimator: Term, index: int, *keywords: str) -> list[Expr]:
        """The values of an argument of the estimator's TPUConfig."""
        found = [estimator]
        for place, names in ((2, ["config"]), (0, ["tpu_config"]), (index, list(keywords))):
            inner = []
            for call, frame in found:
                given = passed(call, place, *names) if call[0] == "call" else None
                inner += self.flow.terms(given, frame) or [Term(UNKNOWN, frame)]
            found = inner
        return [term.expr for term in found]
