"""Arithmetic whose result has another type in NumPy 2."""

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import called_name, sole_value
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.api.library_uses import in_program
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "numpy-promotion",
    "api",
    "Note arithmetic whose result has another type in NumPy 2.",
    "NumPy 1 chose the type by a scalar's value. In NumPy 2, a float32 array times a NumPy float64 "
    "such as `np.sqrt(2)` is float64, and `np.uint8(200) + 100` stays uint8 and overflows. Only "
    "arithmetic whose types are written in the code gets the note. Staying on NumPy 1 is no way "
    "out, since TensorFlow 2.22 crashes on it.",
    before="import numpy as np\nimport tensorflow as tf\n\n"
    "weights = np.ones(3, np.float32) / np.sqrt(2)\n",
    targets=("keras",),
)

_NARROW_FLOATS = ("float16", "float32")
_NARROW = (*_NARROW_FLOATS, "int8", "int16", "int32", "uint8", "uint16", "uint32")
_GIVE_FLOAT64 = ("exp", "float64", "log", "log2", "log10", "sqrt")


@RULE.on_call(*(f"numpy.{name}" for name in _GIVE_FLOAT64))
def note_wider_result(file: Editor, call: ast.Call) -> None:
    other = _other_operand(file.module, call)
    if other and len(call.args) == 1 and _is_number(file.module, call.args[0]):
        if (dtype := _written_dtype(file.module, other)) in _NARROW_FLOATS and in_program(file):
            message = f"In NumPy 2 this scalar makes the {dtype} array float64."
            file.note(RULE, call, f"{message} Wrap it in `float()` to keep {dtype}.")


@RULE.on_call(*(f"numpy.{name}" for name in _NARROW))
def note_narrower_result(file: Editor, call: ast.Call) -> None:
    operands = [_other_operand(file.module, call), *call.args]
    if all(operand and _is_number(file.module, operand) for operand in operands):
        dtype = (file.module.name_of(call.func) or "").removeprefix("numpy.")
        stays_whole = not isinstance(getattr(file.module.parents[call], "op", None), ast.Div)
        stays_whole &= isinstance(getattr(operands[0], "value", None), int)
        if (dtype in _NARROW_FLOATS or stays_whole) and in_program(file):
            message = f"In NumPy 2 the result stays {dtype}, where it had 64 bits."
            file.note(RULE, call, f"{message} Take the scalar's `item()` to keep those.")


def _other_operand(module: Module, node: ast.expr) -> ast.expr | None:
    parent = module.parents[node]
    if not isinstance(parent, ast.BinOp):
        return None
    return parent.right if parent.left is node else parent.left


def _is_number(module: Module, node: ast.expr) -> bool:
    match sole_value(module, node):
        case ast.Constant(int() | float()) | ast.Call(ast.Name("len" | "float" | "int")):
            return True
        case ast.Subscript(value=ast.Attribute(attr="shape")):
            return True
        case ast.BinOp(left, _, right) if isinstance(node, ast.BinOp):
            return _is_number(module, left) and _is_number(module, right)
    return False


def _written_dtype(module: Module, node: ast.expr) -> str:
    """`float32` for `x.astype("float32")` and for `np.zeros(3, np.float32)`."""
    call = sole_value(module, node)
    if not isinstance(call, ast.Call):
        return ""
    is_cast = called_name(call) == "astype"
    if not is_cast and not (module.name_of(call.func) or "").startswith("numpy."):
        return ""
    dtype = argument(call, 0 if is_cast else 1, "dtype")
    return str(dtype.value if isinstance(dtype, ast.Constant) else getattr(dtype, "attr", ""))
