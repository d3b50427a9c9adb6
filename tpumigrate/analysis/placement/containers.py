"""What comes out of lists, tuples and dicts."""

from collections.abc import Iterator
from typing import Protocol

from tpumigrate.analysis.placement.expressions import UNKNOWN, Expr, last_name
from tpumigrate.analysis.placement.values import Frame, Term, Value

_COPIES = {"list", "tuple", "dict", "OrderedDict", "sorted", "reversed", "itervalues"}
_MAPS = {"map", "map_structure"}
_DEPTH = 8

Entry = tuple[object, Term]
"""A key or position, None if it is not known, and the item there."""


class Evaluator(Protocol):
    def values(self, expr: Expr | None, frame: Frame) -> list[Value]: ...


def taken_out(flow: Evaluator, expr: Expr, frame: Frame) -> Iterator[Value]:
    """The values of an `item`, `part` or `element`."""
    key = expr[2] if expr[0] == "part" else None
    if expr[0] == "item" and expr[2][0] == "const":
        key = expr[2][1]
    is_slice = expr[0] == "item" and expr[2][0] == "slice"
    opaque = False
    for base in flow.values(expr[1], frame):
        inside = entries(flow, base)
        if inside is None:
            opaque = True
        elif is_slice:
            yield base
        else:
            by_end = isinstance(key, int) and key < 0
            for known, item in inside:
                if key is None or known is None or known == key or by_end:
                    yield from flow.values(*item)
    if opaque:
        yield Term(expr, frame)


def entries(flow: Evaluator, value: Value, depth: int = 0) -> list[Entry] | None:
    """What a container holds; None if this is not known to be one."""
    if not isinstance(value, Term) or depth > _DEPTH:
        return None
    frame = value.frame

    def spread(expr: Expr) -> list[Entry]:
        found: list[Entry] = []
        for inner in flow.values(expr, frame):
            inside = entries(flow, inner, depth + 1)
            found += [(None, Term(("element", expr), frame))] if inside is None else inside
        return [(key if isinstance(key, str) else None, item) for key, item in found]

    def holds(expr: Expr) -> bool:
        return any(entries(flow, v, depth + 1) is not None for v in flow.values(expr, frame))

    match value.expr:
        case ("seq", items) if not any(item[0] == "star" for item in items):
            return [(number, Term(item, frame)) for number, item in enumerate(items)]
        case ("seq", items):
            parts = (spread(i[1]) if i[0] == "star" else [(None, Term(i, frame))] for i in items)
            return [entry for part in parts for entry in part]
        case ("dict", keys, items):
            found: list[Entry] = []
            for key, item in zip(keys, items, strict=True):
                known = key[1] if key[0] == "const" else None
                found += spread(item) if key[0] == "star" else [(known, Term(item, frame))]
            return found
        case ("many", item):
            return [(None, Term(item, frame))]
        case ("math", operands) if any(operand[0] in ("seq", "many") for operand in operands):
            return [entry for o in operands if o[0] != "const" for entry in spread(o)]
        case ("math", operands) if operands[0][0] == "name" and holds(operands[0]):
            return [entry for o in operands if o[0] != "const" for entry in spread(o)]
        case ("call", ("attr", base, "values" | "copy"), [], _, _) if holds(base):
            return spread(base)
        case ("call", ("attr", base, "items"), [], _, _) if holds(base):
            return [(None, Term(("seq", [UNKNOWN, e]), f)) for _, (e, f) in spread(base)]
        case ("call", ("name", "zip" | "enumerate" as name, _), args, _, _):
            together = [UNKNOWN] * (name == "enumerate") + [("element", arg) for arg in args]
            return [(None, Term(("seq", together), frame))]
        case ("call", callee, [function, *args], _, where) if last_name(callee) in _MAPS:
            each = [("element", arg) for arg in args]
            is_dataset = callee[0] == "attr"
            return (
                None if is_dataset else [(None, Term(("call", function, each, {}, where), frame))]
            )
        case ("call", ("name", "dict", _), [pairs], _, _) if _makes_pairs(pairs):
            return [(None, Term(("part", ("element", pairs), 1), frame))]
        case ("call", callee, [nest], _, _) if last_name(callee) == "flatten":
            return [leaf for _, item in spread(nest) for leaf in _leaves(flow, item, depth + 1)]
        case ("call", callee, args, keywords, _) if last_name(callee) in _COPIES:
            named: list[Entry] = [(k, Term(v, frame)) for k, v in keywords.items() if k != "**"]
            copied = [*args[:1], *([keywords["**"]] if "**" in keywords else [])]
            is_dict = last_name(callee).lower().endswith("dict")
            return [entry for source in copied for entry in spread(source)] + named * is_dict
    return None


def _makes_pairs(expr: Expr) -> bool:
    if expr[0] == "many":
        return bool(expr[1][0] == "seq")
    return bool(expr[0] == "seq" or (expr[0] == "call" and last_name(expr[1]) == "zip"))


def _leaves(flow: Evaluator, item: Term, depth: int) -> list[Entry]:
    nests = [entries(flow, value, depth) for value in flow.values(*item)]
    if all(nest is None for nest in nests):
        return [(None, item)]
    inside = (inner for nest in nests for _, inner in nest or ())
    return [leaf for inner in inside for leaf in _leaves(flow, inner, depth + 1)]
