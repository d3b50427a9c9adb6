"""Finds the calls that hand work or data to a TPU, and starts the analysis from each."""

from collections.abc import Callable
from pathlib import Path

from tpumigrate.analysis.placement import call_names
from tpumigrate.analysis.placement.estimators import Estimators
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.flow.values import CallSite, File
from tpumigrate.analysis.placement.pipelines import Pipelines
from tpumigrate.analysis.placement.result import WHOLE_FILE, Place, Placement, Question
from tpumigrate.analysis.placement.strategies import Strategies
from tpumigrate.analysis.placement.summary import Failure, Summary
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions


def find_placement(
    project: Project, versions: Versions, summaries: dict[Path, Summary | Failure | None]
) -> dict[Path, Placement]:
    """The placement of each file about which there is anything to say."""
    files = {
        path: File(path, summary, versions.of.get(path) == "tf1")
        for path, summary in sorted(summaries.items(), key=lambda item: item[0].parts)
        if isinstance(summary, Summary)
        # A copy of TensorFlow's own module is TensorFlow, not the user's model.
        if not (path.name == "tpu_estimator.py" and "_call_input_fn" in summary.members)
    }
    starting = [file for file in files.values() if file.summary.may_start_tpu_work]
    programs = project.programs_with([file.path for file in starting])
    nearby = [file for path, file in files.items() if path in programs]
    flow = Flow(project, files)
    pipelines = Pipelines(flow)
    _from_strategies(Strategies(flow, pipelines), starting, nearby)
    _from_estimators(Estimators(flow, pipelines), starting, nearby)
    on_device = [
        file.path
        for file in files.values()
        if any(Place.DEVICE in place for place in file.placement.functions.values())
    ]
    for path in project.programs_with(on_device) & files.keys():
        files[path].placement.in_tpu_program = True
    nothing = Placement()
    return {path: file.placement for path, file in files.items() if file.placement != nothing} | {
        path: Placement(failures={WHOLE_FILE: summary.error})
        for path, summary in summaries.items()
        if isinstance(summary, Failure)
    }


def _start(
    flow: Flow, files: list[File], names: set[str], start: Callable[[CallSite], None]
) -> None:
    """Start from each call of one of the names."""
    question = Question.PIPELINE if names <= call_names.TAKE_INPUT else Question.CALLEE
    for file in files:
        for name in sorted(names & file.summary.starting_calls.keys()):
            with flow.limits.reading(file):
                for site in file.calls_of(name, file.summary.starting_calls[name]):
                    with flow.limits.asking_at(question, site):
                        start(site)


def _from_strategies(strategies: Strategies, starting: list[File], nearby: list[File]) -> None:
    flow = strategies.flow
    for file in starting:
        with flow.limits.reading(file):
            for frame in file.frames_near(file.summary.compiling):
                strategies.from_scope(frame)
    _start(flow, starting, call_names.COMPILERS, strategies.from_compiler)
    _start(flow, starting, call_names.STRATEGY_RUNS, strategies.from_run)
    _start(flow, starting, call_names.DISTRIBUTES_INPUT, strategies.from_distributed_dataset)
    if strategies.has_tpu_scope:
        _start(flow, nearby, call_names.CONSUMERS - {"train"}, strategies.from_keras_method)


def _from_estimators(estimators: Estimators, starting: list[File], nearby: list[File]) -> None:
    flow = estimators.flow
    # The methods come first: they tell in which modes a model_fn runs on the TPU.
    if any(file.calls_any(*call_names.ESTIMATORS) for file in starting):
        _start(flow, starting, call_names.ESTIMATORS, estimators.from_handover)
        _start(flow, nearby, call_names.CONSUMERS - {"fit"}, estimators.from_method)
        _start(flow, nearby, {"train_and_evaluate"}, estimators.from_train_and_evaluate)
        _start(flow, nearby, call_names.EXPORTS, estimators.from_export)
    _start(flow, starting, call_names.ESTIMATORS, estimators.from_constructor)
    _start(flow, starting, call_names.SPECS, estimators.from_spec)
    for file in starting:
        with flow.limits.reading(file):
            estimators.from_input_fn_names(file)
