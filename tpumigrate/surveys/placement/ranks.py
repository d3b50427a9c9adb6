"""Whether the tensors in `host_call` and `eval_metrics` have a batch dimension."""

import re
from collections.abc import Iterable

from tpumigrate.surveys.placement import containers
from tpumigrate.surveys.placement.answer import Origin, Rank, Sent
from tpumigrate.surveys.placement.expressions import Expr, last_name, passed, unpacks
from tpumigrate.surveys.placement.flow import Flow
from tpumigrate.surveys.placement.origins import origin_of
from tpumigrate.surveys.placement.values import Frame, Term, Value

PAIRS = {"eval_metrics": 4, "host_call": 7}
"""The spec's arguments that hold a function and its tensors, and their positions."""

_SCALAR, _UNKNOWN = Sent(Rank.SCALAR), Sent(Rank.UNKNOWN)
_LIKELY, _BATCHED = Sent(Rank.LIKELY_BATCHED), Sent(Rank.BATCHED)
_CONSTANT = Sent(Rank.SCALAR, "constant")
_DEPTH = 25

_ELEMENTWISE = {
    *("add", "subtract", "multiply", "divide", "truediv", "pow", "minimum", "maximum", "abs"),
    *("square", "sqrt", "rsqrt", "exp", "log", "negative", "sigmoid", "tanh", "clip_by_value"),
}
_SAME_VALUE = {"cast", "identity", "stop_gradient", "to_float", "to_int32", "to_int64"}
_ADDS_AXIS = {"expand_dims", "tile", "stack", "concat", "one_hot", "matmul", "repeat", "range"}
_SHAPED_BY = {"reshape": 1, "broadcast_to": 1, "fill": 0, "zeros": 0, "ones": 0}
_REDUCTIONS = re.compile(r"reduce_\w+|count_nonzero")
_KEEPS_ITS_OP = {"reduce_max", "reduce_min", "reduce_any", "reduce_all"}
_ALWAYS_SCALAR = re.compile(
    r"l2_loss|global_norm|get_total_loss|get_regularization_loss|size|zero_fraction"
)
_PER_EXAMPLE = re.compile(r"tf\.(nn|layers|image)\.|tf_slim\.(?!.*loss)")
_NAMED_AS_BATCH = re.compile(
    r"logit|label|predict|per_example|feature|prob|image|target|output|mask|_ids?$|weights$|box"
)
_NAMED_AS_SCALAR = re.compile(
    r"(^|_)(loss|lr|rate|step|accuracy|norm|mean|count)$|^(mean|avg|max|min|num|total)_"
)


def note_sent(flow: Flow, spec: Term, keyword: str) -> None:
    ranks = _Ranks(flow)
    given = passed(spec.expr, PAIRS[keyword], keyword)
    if given is None and "**" in spec.expr[3]:
        given = "item", spec.expr[3]["**"], ("const", keyword)
    for pair in flow.terms(given, spec.frame):
        if pair.expr[0] == "seq" and len(pair.expr[1]) == 2:
            sent = spec.frame.file.placement.sent.setdefault((spec.expr[4], keyword), set())
            tensors = pair.expr[1][1]
            parts = [ranks.inside(v, tensors) for v in flow.values(tensors, pair.frame)]
            # Whoever batched some of a collection that is filled in a loop has batched the rest.
            is_batched = any(tensor == _BATCHED for part in parts for _, tensor in part)
            sent.update(
                tuple(
                    _LIKELY if is_batched and key is None and tensor == _UNKNOWN else tensor
                    for key, tensor in part
                )
                for part in parts
            )


def _least(options: Iterable[Sent]) -> Sent:
    """For a value that may be any of several."""
    distinct = set(options)
    if len(distinct) == 1:
        return distinct.pop()
    ranks = {option.rank for option in distinct}
    if ranks == {Rank.SCALAR}:
        return _SCALAR
    if Rank.SCALAR in ranks or not ranks:
        return _UNKNOWN
    return _LIKELY  # what is a batch in one branch is a batch in the branch that we cannot read


def _broadcast(operands: Iterable[Sent]) -> Sent:
    ranks = {operand.rank for operand in operands}
    return Sent(max(ranks, key=lambda rank: rank.value, default=Rank.UNKNOWN))


class _Ranks:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self._known: dict[tuple[int, Frame], tuple[Expr, Sent]] = {}
        self._depth = 0

    def inside(self, tensors: Value, written: Expr) -> list[tuple[object, Sent]]:
        items = containers.entries(self.flow, tensors)
        if items is None:
            whole = self._of_term(tensors) if isinstance(tensors, Term) else _UNKNOWN
            return [(0, _by_name(whole, last_name(written)))]
        return [(key, self._item(key, item)) for key, item in items]

    def _item(self, key: object, item: Term) -> Sent:
        expr = item.expr
        name = key if isinstance(key, str) else last_name(expr[1] if expr[0] == "element" else expr)
        if expr[0] == "item" and expr[2][0] == "const":
            name = str(expr[2][1])
        sent = self.of(expr, item.frame)
        if sent.combine == "reduce_sum" and "loss" in name.lower():
            return _SCALAR
        return _by_name(sent, name)

    def of(self, expr: Expr | None, frame: Frame) -> Sent:
        if expr is None or self._depth > _DEPTH:
            return _UNKNOWN
        if (key := (id(expr), frame)) not in self._known:
            self._known[key] = expr, _UNKNOWN
            self._depth += 1
            terms = [t for t in self.flow.terms(expr, frame) if t.expr != ("const", None)]
            self._known[key] = expr, _least(map(self._of_term, terms))
            self._depth -= 1
        return self._known[key][1]

    def _of_term(self, term: Term) -> Sent:
        frame = term.frame
        match term.expr:
            case ("data",) | ("seq" | "many", _):
                return _BATCHED
            case ("const", int() | float()):
                return _CONSTANT
            case ("math", operands):
                parts = [self.of(operand, frame) for operand in operands]
                return _CONSTANT if set(parts) == {_CONSTANT} else _broadcast(parts)
            case ("test", operands):
                return _broadcast([_UNKNOWN, *(self.of(operand, frame) for operand in operands)])
            case ("item", base, ("const", str())) | ("part" | "element", base, *_):
                return self._part_of(base, frame)
            case ("item", _, index):
                indexes = index[1] if index[0] == "seq" else [index]
                keeps_axis = any(
                    each in (("slice",), ("const", None)) or last_name(each) == "newaxis"
                    for each in indexes
                )
                return (
                    _BATCHED if keeps_axis else _LIKELY if ("const", ...) in indexes else _UNKNOWN
                )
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
                return _UNKNOWN
            return _SCALAR if sent == _CONSTANT else sent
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
                return _LIKELY if last_name(reduction) == "NONE" else _UNKNOWN
            # In TensorFlow 2 the same names give one value for each example.
            return _SCALAR if frame.file.is_tf1 and not unpacks(call) else _UNKNOWN
        return self._of_other_call(term, dotted)

    def _of_other_call(self, term: Term, dotted: str) -> Sent:
        _, callee, args, keywords, _ = term.expr
        if _PER_EXAMPLE.match(dotted):
            return _LIKELY
        called = last_name(callee[1] if callee[0] == "call" else callee)
        may_reduce = re.search(r"loss|norm$|mean|tensordot|einsum|trace|cond$", called.lower())
        is_layer = any(
            ".layers." in self.flow.name_of(made) or "Sequential" in self.flow.name_of(made)
            for made in self.flow.terms(callee, term.frame)
            if made.expr[0] == "call"
        )
        if is_layer:
            return _LIKELY
        if may_reduce or not dotted.startswith("tf"):
            return _UNKNOWN
        if called in ("squeeze", "argmax", "argmin", "gather"):
            axis = passed(term.expr, 2 if called == "gather" else 1, "axis", "dimension")
            indices = self.of(passed(term.expr, 1, "indices"), term.frame)
            if axis == ("const", 0) or (axis is None and called.startswith("arg")):
                return _UNKNOWN
            if called == "gather":
                return _UNKNOWN if indices.rank is Rank.SCALAR else _LIKELY
        given = (self.of(arg, term.frame) for arg in (*args, *keywords.values()) if arg[0] != "seq")
        return _LIKELY if any(sent in (_LIKELY, _BATCHED) for sent in given) else _UNKNOWN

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
            return _LIKELY if keeps_batch else _UNKNOWN
        if name in _KEEPS_ITS_OP:
            return Sent(Rank.SCALAR, name)
        is_total = name in ("reduce_sum", "count_nonzero")
        if is_total and origin_of(self.flow, operand, frame) is Origin.DATA:
            is_over_batch = self.of(operand, frame) in (_LIKELY, _BATCHED)
            return Sent(Rank.SCALAR, "reduce_sum") if is_over_batch else _SCALAR
        return _SCALAR


def _by_name(sent: Sent, name: str) -> Sent:
    """Where the source does not settle it, the name is the last evidence."""
    name = name.lower()
    is_scalar = _NAMED_AS_SCALAR.search(name) and "example" not in name
    if sent.rank is Rank.LIKELY_BATCHED and is_scalar:
        return _UNKNOWN
    if sent.rank is Rank.UNKNOWN and _NAMED_AS_BATCH.search(name) and not is_scalar:
        return _LIKELY
    return sent
