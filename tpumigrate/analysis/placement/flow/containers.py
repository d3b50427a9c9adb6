"""What comes out of lists, tuples and dicts."""

from collections.abc import Iterator

from tpumigrate.analysis.placement.flow.evaluation import Evaluator
from tpumigrate.analysis.placement.flow.values import Frame, Term, Value
from tpumigrate.analysis.placement.summary.nodes import (
    SLICE,
    UNKNOWN,
    Arithmetic,
    Attribute,
    Call,
    Collection,
    Constant,
    Dictionary,
    Element,
    Expr,
    Name,
    Sequence,
    Starred,
    Subscript,
    Unpacked,
)

Entry = tuple[object, Term]
"""A key or position, None if it is not known, and the item there."""

_COPIES = {"list", "tuple", "dict", "OrderedDict", "sorted", "reversed", "itervalues"}
_MAKE_CONTAINERS = {
    *("values", "copy", "items", "zip", "enumerate", "map", "map_structure", "flatten"),
    *_COPIES,
}
_IN_CYCLE: list[Entry] = []
"""The entries of `x + y` while they are being worked out, as after `x = x + y` in a loop."""


def item_values(
    flow: Evaluator, expr: Subscript | Unpacked | Element, frame: Frame
) -> Iterator[Value]:
    """The items that are taken out of a container; the expression itself if there is none."""
    index = expr.index if isinstance(expr, Subscript) else None
    key = expr.position if isinstance(expr, Unpacked) else None
    wanted = index.value if isinstance(index, Constant) else key
    takes_any = wanted is None or (isinstance(wanted, int) and wanted < 0)
    is_opaque = False
    for base in flow.values(expr.base, frame):
        inside = entries(flow, base)
        if inside is None:
            is_opaque = True
        elif index is SLICE:
            yield base
        else:
            for known, item in inside:
                if takes_any or known is None or known == wanted:
                    yield from flow.values(*item)
    if is_opaque:
        yield Term(expr, frame)


def entries(flow: Evaluator, value: Value) -> list[Entry] | None:
    """What a container holds; None if the value is not known to be one."""
    if not isinstance(value, Term):
        return None
    expr, frame = value
    if isinstance(expr, Sequence | Dictionary | Collection | Arithmetic) or (
        isinstance(expr, Call) and expr.called in _MAKE_CONTAINERS
    ):
        key = "entries", expr
        return flow.answer(frame.cache, key, lambda: _entries(flow, expr, frame), _IN_CYCLE)
    return None


def leaves(flow: Evaluator, nest: Term) -> list[Term]:
    """The items of nested containers that may be no containers themselves, in order."""
    found, waiting, seen = [], [nest], set()
    while waiting:
        if (item := waiting.pop()) not in seen:
            seen.add(item)
            insides = [entries(flow, value) for value in flow.values(*item)]
            if None in insides:
                found.append(item)
            waiting += reversed([inner for inside in insides for _, inner in inside or ()])
    return found


def _entries(flow: Evaluator, expr: Expr, frame: Frame) -> list[Entry] | None:
    found: list[Entry] = []
    match expr:
        case Sequence(items):
            is_counted = not any(isinstance(item, Starred) for item in items)
            for position, item in enumerate(items):
                if isinstance(item, Starred):
                    found += _spread(flow, item.value, frame)
                else:
                    found.append((position if is_counted else None, Term(item, frame)))
        case Dictionary(pairs):
            for key, item in pairs:
                known = key.value if isinstance(key, Constant) else None
                found += [(known, Term(item, frame))] if key else _spread(flow, item, frame)
        case Collection(item):
            found.append((None, Term(item, frame)))
        case Arithmetic(operands) if any(
            isinstance(operand, Sequence | Collection) for operand in operands
        ) or (isinstance(operands[0], Name) and _is_container(flow, operands[0], frame)):
            for operand in operands:
                found += [] if isinstance(operand, Constant) else _spread(flow, operand, frame)
        case Call():
            return _entries_of_call(flow, expr, frame)
        case _:
            return None
    return found


def _entries_of_call(flow: Evaluator, call: Call, frame: Frame) -> list[Entry] | None:
    def holding(item: Expr) -> list[Entry]:
        return [(None, Term(item, frame))]

    match call.callee, call.called, call.args:
        case Attribute(base), "values" | "copy", [] if _is_container(flow, base, frame):
            return _spread(flow, base, frame)
        case Attribute(base), "items", [] if _is_container(flow, base, frame):
            items = (item for _, item in _spread(flow, base, frame))
            return [(None, Term(Sequence([UNKNOWN, expr]), source)) for expr, source in items]
        case Name(), "zip", args:
            return holding(Sequence([Element(arg) for arg in args]))
        case Name(), "enumerate", [items, *_]:
            return holding(Sequence([UNKNOWN, Element(items)]))
        case Attribute(), "map", _:  # of a dataset
            return None
        case _, "map" | "map_structure", [function, *args]:
            return holding(Call(function, [Element(arg) for arg in args], {}, call.span))
        case Name(), "dict", [pairs] if _makes_pairs(pairs):
            return holding(Unpacked(Element(pairs), 1))
        case _, "flatten", [nest]:
            return [(None, leaf) for leaf in leaves(flow, Term(nest, frame))]
        case _, name, args if name in _COPIES:
            sources = [*args[:1], *filter(None, [call.keywords.get("**")])]
            copied = [entry for source in sources for entry in _spread(flow, source, frame)]
            keywords = call.keywords.items() if name.lower().endswith("dict") else ()
            return copied + [(key, Term(item, frame)) for key, item in keywords if key != "**"]
    return None


def _spread(flow: Evaluator, expr: Expr, frame: Frame) -> list[Entry]:
    """The entries that `*expr` or `**expr` adds to another container: keys stay, positions not."""
    found: list[Entry] = []
    for value in flow.values(expr, frame):
        inside = entries(flow, value)
        if inside is None:  # one node for each expression, so that a cycle through it ends
            inside = [(None, Term(frame.cache.setdefault(("element", expr), Element(expr)), frame))]
        found += inside
    return list(dict.fromkeys((key if isinstance(key, str) else None, item) for key, item in found))


def _is_container(flow: Evaluator, expr: Expr, frame: Frame) -> bool:
    insides = (entries(flow, value) for value in flow.values(expr, frame))
    return any(inside is not None and inside is not _IN_CYCLE for inside in insides)


def _makes_pairs(expr: Expr) -> bool:
    if isinstance(expr, Collection):
        return isinstance(expr.item, Sequence)
    return isinstance(expr, Sequence) or (isinstance(expr, Call) and expr.called == "zip")
