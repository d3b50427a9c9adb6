"""The placement survey's answers, by syntax node."""

import ast
from collections.abc import Callable, Iterable, Iterator

from tpumigrate.analysis.placement import PLACEMENT
from tpumigrate.analysis.placement.answer import Origin, Place, Placement, Span, span
from tpumigrate.analysis.placement.guards import is_skipped_on_tpu
from tpumigrate.codemods.tpu.syntax import called_name
from tpumigrate.editing.editor import Editor

_NOTHING = Placement()


def placement(file: Editor) -> Placement:
    return file.answer(PLACEMENT).get(file.module.path, _NOTHING)


def runs_in(file: Editor, node: ast.AST, place: Place) -> bool:
    functions = placement(file).functions
    function = file.module.function_of(node) if functions else None
    return (
        function is not None
        and place in functions.get(span(function), Place.HOST)
        and not (Place.INPUT not in functions[span(function)] and _is_switched_off(file, node))
        and not is_skipped_on_tpu(file.module, node)
        and not is_under(file, node, "init_scope")
    )


def _is_switched_off(file: Editor, node: ast.AST) -> bool:
    line, branches = span(node)[0], placement(file).branches
    return any(first <= line <= last and not taken for (first, last), taken in branches.items())


def is_under(file: Editor, node: ast.AST, manager: str) -> bool:
    """Whether a `with` block of this name is around the node."""
    blocks = (up for up in file.module.ancestors(node) if isinstance(up, ast.With))
    return any(called_name(item.context_expr) == manager for up in blocks for item in up.items)


def device_calls(file: Editor, is_wanted: Callable[[str], object]) -> Iterator[ast.Call]:
    """The calls on the device whose `api_name` is wanted."""
    for name, calls in file.module.calls.items() if placement(file).functions else ():
        if is_wanted(name):
            yield from (call for call in calls if runs_in(file, call, Place.DEVICE))


def calls_at(file: Editor, spans: Iterable[Span]) -> list[ast.Call]:
    wanted = set(spans)
    return [c for c in file.module.nodes(ast.Call) if span(c) in wanted] if wanted else []


def origin(file: Editor, name: ast.Name) -> Origin:
    return placement(file).origins.get((name.id, name.lineno), Origin.PYTHON)
