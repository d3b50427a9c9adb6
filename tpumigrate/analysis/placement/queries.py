"""The results of the placement analysis, asked for by syntax node."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement import PLACEMENT
from tpumigrate.analysis.placement.call_names import LEAVE_THE_DEVICE
from tpumigrate.analysis.placement.result import Origin, Place, Placement, Span, span
from tpumigrate.analysis.placement.tpu_conditions import is_skipped_on_tpu
from tpumigrate.analysis.project_analysis import ProjectAnalysis
from tpumigrate.analysis.syntax import is_in_with
from tpumigrate.analysis.tree import position

Answer = TypeVar("Answer")

_NOTHING = Placement()


class AnalyzedFile(Protocol):
    """The part of a rule's `Editor` that these questions need."""

    module: Module

    def answer(self, analysis: ProjectAnalysis[Any, Answer]) -> Answer: ...


def placement(file: AnalyzedFile) -> Placement:
    return file.answer(PLACEMENT).get(file.module.path, _NOTHING)


def runs_in(file: AnalyzedFile, node: ast.AST, place: Place) -> bool:
    """Whether the node runs there when the program runs on a TPU."""
    functions = placement(file).functions
    function = file.module.function_of(node) if functions else None
    places = functions.get(span(function), Place.HOST) if function else Place.HOST
    return (
        place in places
        and (Place.INPUT in places or not is_switched_off(file, node))
        and not is_skipped_on_tpu(file.module, node)
        and not any(is_in_with(file.module, node, manager) for manager in LEAVE_THE_DEVICE)
    )


def is_switched_off(file: AnalyzedFile, node: ast.AST) -> bool:
    """Whether constants keep every caller on the device out of the node's branch."""
    function = file.module.function_of(node)
    skipped = placement(file).switched_off.get(span(function), ()) if function else ()
    return any(start <= position(node) < end for start, end in skipped)


def device_calls(file: AnalyzedFile, is_wanted: Callable[[str], object]) -> Iterator[ast.Call]:
    """The calls on the device whose `api_name` is wanted."""
    for name, calls in file.module.calls.items() if placement(file).functions else ():
        if is_wanted(name):
            yield from (call for call in calls if runs_in(file, call, Place.DEVICE))


def calls_at(file: AnalyzedFile, spans: Iterable[Span]) -> list[ast.Call]:
    wanted = set(spans)
    return [c for c in file.module.nodes(ast.Call) if span(c) in wanted] if wanted else []


def origin(file: AnalyzedFile, name: ast.Name) -> Origin:
    """Known only for the names that `summary/possible_tensors.py` picks out."""
    return placement(file).origins.get(position(name), Origin.PYTHON)
