"""Tell from a variable's initial value how it is drawn. That covers hand-written initializers."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from .constants import as_json

_DISTRIBUTIONS = {
    "RandomStandardNormal": "normal",
    "RandomNormal": "normal",
    "TruncatedNormal": "truncated_normal",
    "RandomUniform": "uniform",
}


def _number(tensor: Any) -> float | None:
    if tensor.op.type == "Sub":  # As in maxval - minval.
        high, low = map(_number, tensor.op.inputs)
        return None if high is None or low is None else high - low
    value = tf.get_static_value(tensor)
    return float(value) if value is not None and np.ndim(value) == 0 else None


def _comes_from_qr(tensor: Any) -> bool:
    op = tensor.op
    return op.type == "Qr" or any(map(_comes_from_qr, op.inputs))


def describe(tensor: Any) -> dict[str, Any]:
    """The kind of value. A random one is `shift + scale * x`, for a standard distribution's x."""
    scale, shift = 1.0, 0.0
    while tf.is_symbolic_tensor(tensor):
        op = tensor.op
        kind = op.type.replace("Stateless", "").replace("V2", "")
        numbers = [_number(part) for part in op.inputs]
        if kind in _DISTRIBUTIONS:
            return {"kind": _DISTRIBUTIONS[kind], "scale": scale, "shift": shift}
        if kind in ("Const", "Fill"):
            value = tf.get_static_value(op.inputs[1] if kind == "Fill" else tensor)
            if value is None or not np.size(value):
                break
            value = np.asarray(value, np.float64) * scale + shift
            same = (value == value.flat[0]).all()
            return {"kind": "constant", "value": as_json(value.flat[0] if same else value)}
        if kind in ("Identity", "Cast"):
            tensor = op.inputs[0]
        elif kind in ("Add", "Mul") and numbers.count(None) == 1:
            (number,) = (number for number in numbers if number is not None)
            scale, shift = (
                (scale * number, shift) if kind == "Mul" else (scale, shift + scale * number)
            )
            tensor = op.inputs[numbers.index(None)]
        elif _comes_from_qr(tensor):
            return {"kind": "orthogonal", "scale": scale}
        else:
            break
    return {"kind": "unknown"}
