"""What TensorFlow 2 code runs on the TPU: `strategy.run`, Keras models and `jit_compile`."""

from tpumigrate.analysis.placement import vocabulary
from tpumigrate.analysis.placement.answer import Place
from tpumigrate.analysis.placement.expressions import DATA, UNKNOWN, Expr, last_name, passed
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.pipelines import Pipelines, Reader
from tpumigrate.analysis.placement.reach import Reach, mark, on_data
from tpumigrate.analysis.placement.values import Class, File, Frame, Function, Instance, Term, bind

_KERAS_STEPS = ("call", "train_step", "test_step", "predict_step", "update_state")
_KERAS_WRAPPERS = {"Lambda", "compile"}


def asks_for_xla(call: Expr) -> bool:
    given = passed(call, None, *vocabulary.JIT_KEYWORDS) if call[0] == "call" else None
    return given not in (None, ("const", False), ("const", None), ("const", "auto"))


class Strategies:
    def __init__(self, flow: Flow, pipelines: Pipelines) -> None:
        self.flow, self.pipelines = flow, pipelines
        self.device = Reach(flow, Place.DEVICE)
        self._setup = Reach(flow, Place.MODEL_SETUP, self._set_up)
        self.builds_models = False
        self._built: set[int] = set()
        """The calls that are made inside a TPUStrategy's scope."""

    def may_be_tpu(self, strategy: Expr, frame: Frame) -> bool:
        """One that is only named like a strategy counts, unless it is known to be another."""
        made = [t for t in self.flow.terms(strategy, frame) if t.expr[0] == "call"]
        names = {last_name(term.expr[1]) for term in made}
        if names & vocabulary.STRATEGIES:
            return True
        is_other = any(name.endswith("Strategy") for name in names)
        return not is_other and (
            "strategy" in last_name(strategy).lower() or "get_strategy" in names
        )

    def look_through(self, file: File) -> None:
        for number, scope in enumerate(file.scopes):
            if scope.kind == "function" and any(map(asks_for_xla, scope.decorators)):
                outer = file.frame(scope.parent)
                self._compiled(Function(file, scope, outer), file.frame(number))
            for strategy, first, last in scope.strategy_scopes:
                if self.may_be_tpu(strategy, file.frame(number)):
                    self.builds_models = True
                    for call in scope.calls:
                        if first <= call[4][0] <= last:
                            self._setup.follow(call, file.frame(number))
            for call in filter(asks_for_xla, scope.calls):
                self._jit_call(call, file.frame(number))

    def _compiled(self, function: Function, under_any_caller: Frame) -> None:
        """Its arguments may be tensors or Python values, so its callers have to tell."""
        self.device.visit(bind(function, None) if function.presets else under_any_caller)

    def _jit_call(self, call: Expr, frame: Frame) -> None:
        if call[1][0] == "attr" and call[1][2] == "compile":
            for model in self.flow.values(call[1][1], frame):
                if isinstance(model, Instance):
                    self._run_steps(model)
            self._set_up(call, frame)
            return
        # `tf.function(jit_compile=True)(step)` as well as `tf.function(step, jit_compile=True)`
        outer = next((other for other in frame.scope.calls if other[1] is call), call)
        for f in self.flow.functions(passed(outer, 0, "func"), frame):
            self._compiled(f, Frame(f.file, f.scope, f.outer, None, f.receiver))

    def _set_up(self, call: Expr, frame: Frame) -> None:
        self._built.add(id(call))
        if last_name(call[1]) in _KERAS_WRAPPERS:
            for given in (*call[2], *call[3].values()):
                self.device.run_all(given, frame)
        for value in self.flow.values(call[1], frame):
            if isinstance(value, Class) and any(
                b.scope.bases for b in self.flow.lineage(value.body)
            ):
                self._run_steps(Instance(value.body, Term(call, frame)))

    def _run_steps(self, model: Instance) -> None:
        for name in _KERAS_STEPS:
            for method in self.flow.methods(model, name):
                self.device.visit(on_data(method))

    def run(self, call: Expr, frame: Frame) -> None:
        """For `strategy.run(fn, args)` and `tf.tpu.rewrite(fn, inputs)`."""
        given = passed(call, 1, "args")
        for function in self.flow.functions(passed(call, 0, "fn", "computation"), frame):
            entered = on_data(function)
            if given and given[0] == "seq" and call[1][0] == "attr":
                args = [arg if self._is_fixed(arg, frame) else DATA for arg in given[1]]
                entered = bind(function, Term(("call", call[1], args, {}, call[4]), frame))
            self.device.visit(entered)

    def _is_fixed(self, expr: Expr, frame: Frame) -> bool:
        values = self.flow.values(expr, frame)
        if any(not isinstance(value, Term) or value.expr[0] == "const" for value in values):
            return True
        return expr[0] == "call" and last_name(expr[1]) == "constant"

    def distribute(self, call: Expr, frame: Frame) -> None:
        source, reader = passed(call, 0, "dataset", "dataset_fn"), Reader("", for_estimator=False)
        self.pipelines.feed(self.flow.values(source, frame), reader)
        for function in self.flow.functions(source, frame):
            entered = bind(function, None, UNKNOWN)
            mark(entered, Place.INPUT)
            self.pipelines.feed(self.flow.returned(entered), reader)

    def consumed(self, call: Expr, frame: Frame) -> None:
        """For a Keras model's `fit`, `evaluate` and `predict`."""
        models = self.flow.values(call[1][1], frame)
        made = [model.made_by if isinstance(model, Instance) else model for model in models]
        if id(call) in self._built or any(
            isinstance(term, Term) and self._is_built(term) for term in made
        ):
            mode = "train" if call[1][2] == "fit" else call[1][2]
            for name, index, use in (("x", 0, mode), ("validation_data", None, "evaluate")):
                datasets = self.flow.values(passed(call, index, name), frame)
                self.pipelines.feed(datasets, Reader(use, for_estimator=False))

    def _is_built(self, made: Term) -> bool:
        expr, frame = made
        if frame.file.placement.functions.get(frame.scope.span, Place.HOST) & Place.MODEL_SETUP:
            return True
        return expr[0] == "call" and any(
            first <= expr[4][0] <= last and self.may_be_tpu(strategy, frame)
            for strategy, first, last in frame.scope.strategy_scopes
        )
