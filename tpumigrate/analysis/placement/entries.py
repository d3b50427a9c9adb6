"""Finds the calls that hand work or data to a TPU, and starts the survey from each."""

import gc
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tpumigrate.analysis.placement import vocabulary
from tpumigrate.analysis.placement.answer import Place, Placement
from tpumigrate.analysis.placement.estimators import Estimators
from tpumigrate.analysis.placement.expressions import last_name, passed, receiver_of
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.outline import Outline
from tpumigrate.analysis.placement.pipelines import Pipelines, Reader
from tpumigrate.analysis.placement.strategies import Strategies
from tpumigrate.analysis.placement.values import File, Function, Term
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.analysis.versions import Versions

_DEEPEST_STACK = 4_000
"""Enough for the depth limits of the pipelines, calls and values together."""


def find_placement(
    project: Project, versions: Versions, outlines: dict[Path, Outline | None]
) -> dict[Path, Placement]:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_STACK))
    was_collecting = gc.isenabled()
    gc.disable()  # it would go through every unpacked outline again and again
    try:
        return _find_placement(project, versions, outlines)
    finally:
        if was_collecting:
            gc.enable()


def _find_placement(
    project: Project, versions: Versions, outlines: dict[Path, Outline | None]
) -> dict[Path, Placement]:
    files = {
        path: File(path, outline, versions.of.get(path) == "tf1")
        for path, outline in sorted(outlines.items())
        # A copy of TensorFlow's own module is TensorFlow, not the user's model.
        if outline and not (path.name == "tpu_estimator.py" and "_call_input_fn" in outline.methods)
    }
    starting = [file for file in files.values() if file.outline.may_start_tpu_work]
    if not starting:
        return {}
    users = reachable(project.importers, (file.path for file in starting))
    flow = Flow(project, files)
    pipelines = Pipelines(flow)
    programs = reachable(project.imports, users)
    nearby = [file for path, file in files.items() if path in programs]
    _from_strategies(Strategies(flow, pipelines), starting, nearby)
    _from_estimators(Estimators(flow, pipelines), starting, nearby)
    on_device = (
        path
        for path, file in files.items()
        if any(place & Place.DEVICE for place in file.placement.functions.values())
    )
    for path in reachable(project.imports, reachable(project.importers, on_device)) & files.keys():
        files[path].placement.in_tpu_program = True
    return {path: file.placement for path, file in files.items() if file.placement != Placement()}


def _calls(files: Iterable[File], names: set[str]) -> Iterator[Term]:
    for file in files:
        for name in sorted(names & file.outline.called):
            for call, number in file.calls[name]:
                yield Term(call, file.frame(number))


def _from_strategies(strategies: Strategies, starting: list[File], nearby: list[File]) -> None:
    for file in starting:
        strategies.look_through(file)
    for call, frame in _calls(starting, vocabulary.COMPILERS | {"compile"}):
        dotted = call[1][1] if call[1][0] == "import" else ""
        if dotted.startswith("tf.") and (".tpu." in dotted or ".xla." in dotted):
            strategies.run(call, frame)
    distributes = vocabulary.DISTRIBUTES_DATASET | vocabulary.DISTRIBUTES_FUNCTION
    for call, frame in _calls(starting, vocabulary.STRATEGY_RUNS | distributes):
        if strategies.may_be_tpu(receiver_of(call), frame):
            (strategies.distribute if last_name(call[1]) in distributes else strategies.run)(
                call, frame
            )
    if strategies.builds_models:
        for call, frame in _calls(nearby, vocabulary.CONSUMERS - {"train"}):
            if call[1][0] == "attr":
                strategies.consumed(call, frame)


def _from_estimators(estimators: Estimators, starting: list[File], nearby: list[File]) -> None:
    made = list(_calls(starting, vocabulary.ESTIMATORS))
    for construction in made:
        estimators.made(construction)
    for returned in _calls(starting, vocabulary.SPECS):
        estimators.returned(returned)
    for call, frame in _calls(nearby if made else (), vocabulary.CONSUMERS - {"fit"}):
        if input_fn := passed(call, 0, "input_fn"):
            mode = last_name(call[1])
            estimators.consumed(receiver_of(call), mode, Term(input_fn, frame), frame)
    for call, frame in _calls(nearby if made else (), {"train_and_evaluate"}):
        estimator = passed(call, 0, "estimator")
        for index, mode, keyword in ((1, "train", "train_spec"), (2, "evaluate", "eval_spec")):
            for spec, where in estimators.flow.terms(passed(call, index, keyword), frame):
                if estimator and spec[0] == "call" and (given := passed(spec, 0, "input_fn")):
                    estimators.consumed(estimator, mode, Term(given, where), frame)
    for file in starting:
        called = file.outline.called
        if (
            called & (vocabulary.SPECS | vocabulary.ESTIMATORS)
            and not called & vocabulary.CONSUMERS
        ):
            _from_unused_input_fns(estimators, file)


def _from_unused_input_fns(estimators: Estimators, file: File) -> None:
    """Beside a TPU model whose training call is not in sight, the name has to tell."""
    if estimators.flow.project.importers[file.path]:
        return
    for scope in file.scopes:
        if scope.name.endswith("input_fn") and scope.parameters == ["params"]:
            mode = "predict" if "predict" in scope.name else ""
            estimators.feed(Function(file, scope, file.frame(scope.parent)), Reader(mode, True))
