"""Whether a tensor is a scalar or has a batch dimension, as far as the source shows."""

import re
from collections.abc import Iterable

from tpumigrate.analysis.placement.answer import Origin, Rank, Sent
from tpumigrate.analysis.placement.expressions import PARAMS, Expr, last_name, passed, unpacks
from tpumigrate.analysis.placement.flow import Flow
from tpumigrate.analysis.placement.origins import origin_of
from tpumigrate.analysis.placement.values import Frame, Term

_SCALAR, _UNKNOWN = Sent(Rank.SCALAR), Sent(Rank.UNKNOWN)
_LIKELY, _BATCHED = Sent(Rank.LIKELY_BATCHED), Sent(Rank.BATCHED)
_SUSPECT = Sent(Rank.LIKELY_SCALAR)
_CONSTANT = Sent(Rank.SCALAR, "constant")
_DEPTH = 25

_ELEMENTWISE = {
    *("add", "subtract", "multiply", "divide", "truediv", "pow", "minimum", "maximum", "abs"),
    *("square", "sqrt", "rsqrt", "exp", "log", "negative", "sigmoid", "tanh", "clip_by_value"),
}
_SAME_VALUE = {"cast", "identity", "stop_gradient", "to_float", "to_int32", "to_int64"}
_ADDS_AXIS = {"expand_dims", "tile", "stack", "concat", "one_hot", "matmul", "repeat", "range"}
_SHAPED_BY = {"reshape": 1, "broadcast_to": 1, "fill": 0, "zeros": 0, "ones": 0, "get_variable": 1}
_REDUCTIONS = re.compile(r"reduce_\w+|count_nonzero")
_KEEPS_ITS_OP = {"reduce_max", "reduce_min", "reduce_any", "reduce_all"}
_ALWAYS_SCALAR = re.compile(
    r"l2_loss|global_norm|get_total_loss|get_regularization_loss|size|zero_fraction"
)
_MAY_DROP_BATCH = {"squeeze", "unstack", "moments", "gather", "tensordot", "einsum", "cond"}
_SUMS_UP = re.compile(r"loss|global_norm$|mean|accuracy|learning_rate")
_LAYER = re.compile(r"\.layers\.|Sequential")
_PER_EXAMPLE = re.compile(r"tf\.(nn|layers|image)\.|tf_slim\.(?!.*loss)")


def _least(options: Iterable[Sent]) -> Sent:
    """For a value that may be any of several."""
    distinct = set(options)
    if len(distinct) == 1:
        return distinct.pop()
    ranks = {option.rank for option in distinct}
    if ranks == {Rank.SCALAR}:
        return _SCALAR
    if ranks & {Rank.SCALAR, Rank.LIKELY_SCALAR}:
        return _SUSPECT
    if not ranks:
        return _UNKNOWN
    return _LIKELY  # what is a batch in one branch is a batch in the branch that we cannot read


def _broadcast(operands: Iterable[Sent]) -> Sent:
    ranks = {operand.rank for operand in operands}
    return Sent(max(ranks, key=lambda rank: rank.value, default=Rank.UNKNOWN))


class Ranks:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self._known: dict[tuple[int, Frame], tuple[Expr, Sent]] = {}
        self._depth = 0

    def of(self, expr: Expr | None, frame: Frame) -> Sent:
        if expr is None or self._depth > _DEPTH:
            return _UNKNOWN
        if (key := (id(expr), frame)) not in self._known:
            self._known[key] = expr, _UNKNOWN
            self._depth += 1
            terms = [t for t in self.flow.terms(expr, frame) if t.expr != ("const", None)]
            self._known[key] = expr, _least(map(self.of_term, terms))
            self._depth -= 1
        return self._known[key][1]

    def of_term(self, term: Term) -> Sent:
        frame = term.frame
        match term.expr:
            case ("data",) | ("seq" | "many", _):
                return _BATCHED
            case ("params",):
                return _SUSPECT
            case ("attr", base, _) if [t.expr for t in self.flow.terms(base, frame)] == [PARAMS]:
                return _SUSPECT
            case ("const", int() | float()):
                return _CONSTANT
            case ("math", operands):
                parts = [self.of(operand, frame) for operand in operands]
                return _CONSTANT if set(parts) == {_CONSTANT} else _broadcast(parts)
            case ("test", operands):
                return _broadcast([_SUSPECT, *(self.of(operand, frame) for operand in operands)])
            case ("part", base, _):  # a function that returns a loss may return more
                whole = self._part_of(base, frame)
                return _UNKNOWN if whole == _SUSPECT else whole
            case ("item", base, ("const", str())) | ("element", base):
                return self._part_of(base, frame)
            case ("item", base, index):
                indexes = index[1] if index[0] == "seq" else [index]
                keeps_axis = any(
                    each in (("slice",), ("const", None)) or last_name(each) == "newaxis"
                    for each in indexes
                )
                if keeps_axis:
                    return _BATCHED
                if ("const", ...) in indexes:
                    return _LIKELY
                picks_one = all(each[0] == "const" for each in indexes)
                return _SUSPECT if picks_one and self.of(base, frame) != _UNKNOWN else _UNKNOWN
            case ("call", ("attr", base, "get" | "pop"), _, _, _):
                return self._part_of(base, frame)
            case ("call", *_):
                return self._of_call(term)
        return _UNKNOWN

    def _part_of(self, base: Expr, frame: Frame) -> Sent:
        whole = self.of(base, frame)
        return _UNKNOWN if whole.rank is Rank.SCALAR else whole

    def _of_call(self, term: Term) -> Sent:
        call, frame = term
        dotted = self.flow.name_of(term)
        name = dotted.rpartition(".")[2] if dotted.startswith("tf") else ""
        first = passed(call, 0, "x", "input", "input_tensor", "tensor", "value")
        if name.endswith("global_step"):
            return Sent(Rank.SCALAR, "first")
        if _ALWAYS_SCALAR.fullmatch(name) or re.match(r"tf\.train\..*(decay|constant)", dotted):
            return _SCALAR
        if name in _SAME_VALUE:
            to_bool = last_name(passed(call, 1, "dtype") or ("",)) == "bool"
            sent = self.of(first, frame)
            if sent.rank is Rank.SCALAR and (
                to_bool or sent.combine in ("reduce_any", "reduce_all")
            ):
                return _SUSPECT
            return _SCALAR if sent == _CONSTANT else sent
        if name == "add_n":
            return self.of(("element", first), frame)
        if name in _ELEMENTWISE:
            return _broadcast(self.of(arg, frame) for arg in call[2])
        if name in _ADDS_AXIS:
            return _BATCHED
        if name in _SHAPED_BY:
            return self._with_shape(passed(call, _SHAPED_BY[name], "shape", "dims"), frame)
        if name in ("constant", "convert_to_tensor"):
            shape = passed(call, 2, "shape")
            sent = self._with_shape(shape, frame) if shape else self.of(first, frame)
            return Sent(Rank.SCALAR, "first") if sent.rank is Rank.SCALAR else sent
        if _REDUCTIONS.fullmatch(name):
            return self._reduced(name, first, term)
        if dotted.startswith("tf.losses."):
            if reduction := passed(call, None, "reduction"):
                return _LIKELY if last_name(reduction) == "NONE" else _SUSPECT
            # In TensorFlow 2 the same names give one value for each example.
            return _SCALAR if frame.file.is_tf1 and not unpacks(call) else _UNKNOWN
        return self._of_other_call(term, dotted)

    def _of_other_call(self, term: Term, dotted: str) -> Sent:
        (_, callee, args, keywords, _), frame = term
        called = last_name(callee[1] if callee[0] == "call" else callee)
        makers = [
            self.flow.name_of(t) for t in self.flow.terms(callee, frame) if t.expr[0] == "call"
        ]
        if called in _MAY_DROP_BATCH or ".metrics." in dotted:
            return _UNKNOWN
        if _PER_EXAMPLE.match(dotted) or any(_LAYER.search(maker) for maker in makers):
            return _LIKELY
        if called == "get_collection" or (called != "norm" and _SUMS_UP.search(called.lower())):
            return _SUSPECT if ".keras." not in dotted or callee[0] == "call" else _UNKNOWN
        if called in ("norm", "argmax", "argmin"):
            axis = passed(term.expr, 2 if called == "norm" else 1, "axis", "dimension")
            return _SUSPECT if axis in (None, ("const", 0)) else _LIKELY
        operands = [arg for arg in (*args, *keywords.values()) if arg[0] not in ("seq", "const")]
        given = _broadcast(self.of(operand, frame) for operand in operands)
        if given.rank in (Rank.SCALAR, Rank.LIKELY_SCALAR):
            return _SUSPECT
        return _LIKELY if given != _UNKNOWN and dotted.startswith("tf") else _UNKNOWN

    def _with_shape(self, shape: Expr | None, frame: Frame) -> Sent:
        shapes = [term.expr for term in self.flow.terms(shape, frame)]
        return _least(
            (_BATCHED if each[1] else _SCALAR) if each[0] == "seq" else _LIKELY for each in shapes
        )

    def _reduced(self, name: str, operand: Expr | None, term: Term) -> Sent:
        call, frame = term
        axis = passed(call, 1, "axis", "reduction_indices")
        keeps = passed(call, 2, "keepdims", "keep_dims")
        if unpacks(call) or keeps not in (None, ("const", False)):
            return _LIKELY if keeps == ("const", True) else _UNKNOWN
        if axis not in (None, ("const", None)):
            axes = axis[1] if axis and axis[0] == "seq" else [axis]
            keeps_batch = all(each[0] == "const" and each[1] != 0 for each in axes)
            return _LIKELY if keeps_batch else _SUSPECT if ("const", 0) in axes else _UNKNOWN
        if name in _KEEPS_ITS_OP:
            return Sent(Rank.SCALAR, name)
        is_total = name in ("reduce_sum", "count_nonzero")
        if is_total and origin_of(self.flow, operand, frame) is Origin.DATA:
            is_over_batch = self.of(operand, frame) in (_LIKELY, _BATCHED)
            return Sent(Rank.SCALAR, "reduce_sum") if is_over_batch else _SCALAR
        return _SCALAR
