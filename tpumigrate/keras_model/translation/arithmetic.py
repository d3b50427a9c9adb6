"""Translations of the ops that compute element by element, reduce, or multiply matrices."""

from collections.abc import Callable

from tpumigrate.keras_model.translation.operands import Operands

Translation = Callable[[Operands], str]

OPERATORS = {
    "AddV2": "+",
    "Sub": "-",
    "Mul": "*",
    "RealDiv": "/",
    "FloorDiv": "//",
    "FloorMod": "%",
    "Less": "<",
    "LessEqual": "<=",
    "Greater": ">",
    "GreaterEqual": ">=",
}
_SAME_NAME = """Abs Ceil Cos Cosh Elu Erf Exp Expm1 Floor Log Log1p Maximum Minimum Reciprocal Relu
    Relu6 Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh Equal"""
_FUNCTIONS = {
    **{op: op.lower() for op in _SAME_NAME.split()},
    "Atan": "arctan",
    "Atan2": "arctan2",
    "Acos": "arccos",
    "Asin": "arcsin",
    "LogicalAnd": "logical_and",
    "LogicalOr": "logical_or",
    "LogicalNot": "logical_not",
    "NotEqual": "not_equal",
    "IsFinite": "isfinite",
    "IsNan": "isnan",
    "IsInf": "isinf",
    "Pow": "power",
    "DivNoNan": "divide_no_nan",
    "SelectV2": "where",
    "Swish": "silu",
    "StopGradient": "stop_gradient",
    "ZerosLike": "zeros_like",
}
_REDUCTIONS = ("Sum", "Mean", "Max", "Min", "Prod", "Any", "All")


def _operator(sign: str) -> Translation:
    return lambda o: f"{o[0]} {sign} {o[1]}"


def _function(name: str) -> Translation:
    return lambda o: f"ops.{name}({', '.join(map(o.tensor, o.node.inputs))})"


def _reduction(name: str) -> Translation:
    def translate(o: Operands) -> str:
        if o.node.shape == ():
            return f"ops.{name}({o[0]})"
        return f"ops.{name}({o[0]}, axis={o.axis(1)}{', keepdims=True' * o.attrs['keep_dims']})"

    return translate


def _matmul(o: Operands) -> str:
    def operand(index: int, *flags: str) -> str:
        if not any(map(o.attrs.get, flags)):
            return o[index]
        is_matrix = o.node.inputs[index].rank == 2
        return f"ops.transpose({o[index]})" if is_matrix else f"ops.swapaxes({o[index]}, -1, -2)"

    return f"ops.matmul({operand(0, 'transpose_a', 'adj_x')}, {operand(1, 'transpose_b', 'adj_y')})"


def _where(o: Operands) -> str:
    """TensorFlow 1's `where` takes a vector as a condition for whole rows."""
    missing = o.node.rank - o.node.inputs[0].rank if o.node.inputs[0].rank else 0
    rows = f"[:{', None' * missing}]" if missing else ""
    return f"ops.where({o[0]}{rows}, {o[1]}, {o[2]})"


def _bias_add(o: Operands) -> str:
    if o.attrs["data_format"] == "NCHW":
        return f"{o[0]} + ops.reshape({o[1]}, (-1,{' 1,' * (o.node.rank - 2)}))"
    return f"{o[0]} + {o[1]}"


def _cumsum(o: Operands) -> str:
    x, axis = o[0], o.axis(1)
    total = f"ops.cumsum({x}, axis={axis})"
    if o.attrs["reverse"]:
        total = f"ops.flip(ops.cumsum(ops.flip({x}, {axis}), axis={axis}), {axis})"
    return total + f" - {x}" * o.attrs["exclusive"]


def _softmax(name: str) -> Translation:
    def translate(o: Operands) -> str:
        axis = o.attrs.get("axis", -1)
        if axis == -1 or axis == o.node.rank - 1:
            return f"ops.{name}({o[0]})"
        return f"ops.{name}({o[0]}, axis={o.literal(axis, 'axis')})"

    return translate


TRANSLATIONS: dict[str, Translation] = {
    **{op: _operator(sign) for op, sign in OPERATORS.items()},
    **{op: _function(name) for op, name in _FUNCTIONS.items()},
    **{op: _reduction(op.lower()) for op in _REDUCTIONS},
    "AddN": lambda o: " + ".join(map(o.tensor, o.node.inputs)),
    "ArgMax": lambda o: f"ops.argmax({o[0]}, axis={o.axis(1)})",
    "ArgMin": lambda o: f"ops.argmin({o[0]}, axis={o.axis(1)})",
    "BatchMatMulV2": _matmul,
    "BiasAdd": _bias_add,
    "Cast": lambda o: f"ops.cast({o[0]}, {o.dtype(o.node.dtype)})",
    "Cumsum": _cumsum,
    "Einsum": lambda o: (
        f"ops.einsum({o.whole(o.attrs['equation'], 'equation')},"
        f" {', '.join(map(o.tensor, o.node.inputs))})"
    ),
    "Gelu": lambda o: f"ops.gelu({o[0]}, approximate={o.attrs['approximate']})",
    "L2Loss": lambda o: f"ops.sum(ops.square({o[0]})) / 2",
    "LeakyRelu": lambda o: f"ops.leaky_relu({o[0]}, {o.literal(o.attrs['alpha'], 'slope')})",
    "LogSoftmax": _softmax("log_softmax"),
    "MatMul": _matmul,
    "Moments": lambda o: (
        f"ops.moments({o[0]}, {o.literal(o.value(1), 'axis')}"
        f"{', keepdims=True' * o.attrs['keep_dims']})"
    ),
    "Neg": lambda o: f"-{o[0]}",
    "Select": _where,
    "Softmax": _softmax("softmax"),
    "SquaredDifference": lambda o: f"ops.square({o[0]} - {o[1]})",
    "Tensordot": lambda o: f"ops.tensordot({o[0]}, {o[1]}, {o.literal(o.attrs['axes'], 'axis')})",
}
