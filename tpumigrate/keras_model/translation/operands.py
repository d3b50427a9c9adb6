"""What a translation uses to write one node's inputs and constants."""

import re
from fractions import Fraction
from typing import Any

from tpumigrate.keras_model.graph.nodes import CannotConvert, Node, Rows, leaves
from tpumigrate.keras_model.translation.code import POLICY, Literal, Source

MAX_CONSTANT_SIZE = 512  # More numbers than this do not belong in source code.


class Operands:
    def __init__(self, node: Node) -> None:
        self.node, self.attrs = node, node.attrs
        self.inputs: list[Node] = []
        self.literals: list[Literal] = []

    def __getitem__(self, index: int) -> str:
        """An input, as a tensor or a Python number."""
        return self.tensor(self.node.inputs[index])

    def tensor(self, source: Node) -> str:
        if not source.is_constant:
            if source not in self.inputs:
                self.inputs.append(source)
            return f"${self.inputs.index(source)}"
        if not isinstance(source.value, tuple):
            return self.literal(source.value, self.node.op.lower())
        return self._array(source)

    def _array(self, source: Node) -> str:
        numbers, dtype, shape = list(leaves(source.value)), self.dtype(source.dtype), source.shape
        if len(numbers) > 1 and len(set(numbers)) == 1:
            return self.filled(self.literal(shape, "shape"), numbers[0], source.dtype)
        if len(numbers) > 2 and source.value == tuple(range(len(numbers))):
            return f"ops.arange({self.literal(len(numbers), 'length')}, dtype={dtype})"
        if pattern := _matrix_pattern(source):
            return pattern.format(shape=self.literal(shape[-2:], "shape"), dtype=dtype)  # type: ignore[index]
        if len(numbers) > MAX_CONSTANT_SIZE:
            why = f"a constant of {len(numbers)} numbers is too large to write as code"
            advice = "compute it with TensorFlow's ops, or make it a variable"
            raise CannotConvert(f"{why}: {advice}", source.frames or self.node.frames)
        if any(isinstance(number, Rows) for number in numbers):
            return f"ops.array({self.literal(source.value, 'values')}, {dtype})"
        return f"ops.array({self.whole(list(source.value), 'values')}, {dtype})"

    def filled(self, shape: str, number: Any, dtype: str | None) -> str:
        if number in (0, 1):
            return f"ops.{'ones' if number else 'zeros'}({shape}, {self.dtype(dtype)})"
        return f"ops.full({shape}, {self.literal(number, 'fill_value')}, {self.dtype(dtype)})"

    def whole(self, value: Any, meaning: str) -> str:
        self.literals.append(Literal(meaning, value))
        return f"#{len(self.literals) - 1}"

    def literal(self, value: Any, meaning: str) -> str:
        """A tuple's items are literals of their own, since blocks may differ in only one."""
        if isinstance(value, tuple):
            return f"({''.join(f'{self.literal(item, meaning)}, ' for item in value)})"
        return self._rows(value) if isinstance(value, Rows) else self.whole(value, meaning)

    def keep_only_those_in(self, code: str) -> str:
        """Forget the inputs and literals that a translation looked at, and did not write."""
        known: dict[str, list[Any]] = {"$": self.inputs, "#": self.literals}
        for sign, values in known.items():
            reference = re.compile(rf"[{sign}](\d+)")
            used = sorted({*map(int, reference.findall(code))})
            values[:] = [values[number] for number in used]
            parts = reference.split(code)
            parts[1::2] = [f"{sign}{used.index(int(number))}" for number in parts[1::2]]
            code = "".join(parts)
        return code

    def _rows(self, rows: Rows) -> str:
        assert self.node.batch_size
        size = self.tensor(self.node.batch_size)
        if not isinstance(rows.factor, Fraction):
            size, sign = f'ops.cast({size}, "float32")', "*" if rows.power == 1 else "/"
            is_itself = (rows.factor, rows.power) == (1, 1)
            return size if is_itself else f"({self.whole(rows.factor, 'scale')} {sign} {size})"
        terms = (("*", rows.factor.numerator, 1), ("//", rows.factor.denominator, 1))
        for sign, number, neutral in (*terms, ("+", rows.offset, 0)):
            size = size if number == neutral else f"({size} {sign} {self.whole(number, 'rows')})"
        return size

    def dtype(self, name: str | None) -> str:
        value = Source(f"{POLICY}.compute_dtype") if name == "bfloat16" else name
        return self.whole(value, "dtype")

    def value(self, index: int) -> Any:
        """An input that has to be known before the model runs, such as an axis."""
        source = self.node.inputs[index]
        if not source.is_constant:
            self.node.refuse("has an argument that is computed while the model runs")
        return source.value

    def axis(self, index: int) -> str:
        axes = self.value(index)
        return self.literal(axes[0] if isinstance(axes, tuple) and len(axes) == 1 else axes, "axis")

    def sizes(self, source: Node, meaning: str = "size") -> list[str]:
        """The items of a shape, which Keras takes as a tuple and not as a tensor."""
        if source.is_constant:
            return [self.literal(size, meaning) for size in leaves(source.value)]
        if source.op == "Pack":
            return [self.tensor(size) for size in source.inputs]
        if source.op == "ConcatV2":
            return [size for part in source.inputs[:-1] for size in self.sizes(part)]
        if not source.shape or source.shape[0] is None:
            self.node.refuse("has a shape of unknown rank")
        return [f"{self.tensor(source)}[{axis}]" for axis in range(source.shape[0])]

    def shape(self, index: int) -> str:
        source = self.node.inputs[index]
        if source.op == "Shape":
            return self.tensor(source)
        return f"({''.join(f'{size}, ' for size in self.sizes(source))})"


def _matrix_pattern(source: Node) -> str | None:
    """Code for a triangle of ones, as in a causal mask."""
    shape, matrix = source.shape or (), source.value
    if len(shape) < 2 or {*shape[:-2]} - {1} or min(size or 0 for size in shape[-2:]) < 3:
        return None
    for _ in shape[:-2]:
        matrix = matrix[0]
    ones = "ops.ones({shape}, {dtype})"
    patterns = {
        f"ops.tril({ones})": lambda row, column: column <= row,
        f"ops.tril({ones}, -1)": lambda row, column: column < row,
        f"ops.triu({ones})": lambda row, column: column >= row,
        f"ops.triu({ones}, 1)": lambda row, column: column > row,
        "ops.eye(*{shape}, dtype={dtype})": lambda row, column: column == row,
    }
    for code, is_one in patterns.items():
        cells = ((r, c, number) for r, row in enumerate(matrix) for c, number in enumerate(row))
        if all(number == is_one(row, column) for row, column, number in cells):  # type: ignore[no-untyped-call]
            return code + (f"[{'None, ' * (len(shape) - 2)}]" if shape[:-2] else "")
    return None
