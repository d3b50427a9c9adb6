"""Whether a value is a tensor, and whether it comes from the data."""

from tpumigrate.analysis.placement.answer import Origin
from tpumigrate.analysis.placement.expressions import Expr, last_name
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.values import Frame, Term

_STATIC = {"shape", "size", "rank"}
_NO_TENSOR = (
    "nitializer",
    "initializers",
    "TensorShape",
    "Dimension",
    "flags.",
    "static_value",
    ".data.",
    "load_",
    "gfile",
)
_DEPTH = 12


def origin_of(flow: Flow, expr: Expr | None, frame: Frame) -> Origin:
    return _Search(flow).origin(expr, frame, 0)


class _Search:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.seen: set[tuple[int, Frame]] = set()

    def origin(self, expr: Expr | None, frame: Frame, depth: int) -> Origin:
        found = Origin.PYTHON
        for term in self.flow.terms(expr, frame) if depth < _DEPTH else ():
            if (key := (id(term.expr), term.frame)) not in self.seen:
                self.seen.add(key)
                found = max(found, self._of_term(term, depth + 1))
        return found

    def _of_term(self, term: Term, depth: int) -> Origin:
        def highest(parts: list[Expr]) -> Origin:
            return max((self.origin(p, term.frame, depth) for p in parts), default=Origin.PYTHON)

        match term.expr:
            case ("data",):
                return Origin.DATA
            case ("unknown",):
                return Origin.UNKNOWN
            case ("math" | "test", operands):
                return highest(operands)
            case ("item" | "part" | "element", base, *_):
                return highest([base])
            case ("call", callee, args, keywords, _):
                name = self.flow.name_of(term)
                if callee[0] == "call" and "nitializer" in last_name(callee[1]):
                    return Origin.TENSOR
                if not name.startswith("tf."):
                    is_lookup = callee[0] == "attr" and callee[2] in ("get", "pop")
                    return highest([callee[1]]) if is_lookup else Origin.PYTHON
                if any(part in name for part in _NO_TENSOR) or last_name(callee)[:1].isupper():
                    return Origin.TENSOR if name == "tf.Variable" else Origin.PYTHON
                if "random" in name or name.endswith("global_step"):
                    return Origin.DATA
                if last_name(callee) in _STATIC:
                    return Origin.TENSOR
                return max(Origin.TENSOR, highest([*args, *keywords.values()]))
        return Origin.PYTHON
