"""Sample the tensors that one statement of the user's code hands on to another.

TensorFlow's releases build different ops within a call such as `tf.nn.dropout`, but the call's
result is the same. So these are the tensors that can be compared between releases.
"""

from __future__ import annotations

import ast
import bisect
import os
from typing import Any, Iterable

import numpy as np
import tensorflow.compat.v1 as tf

from . import graphs
from .config import Config
from .stack import Frame, is_own_file

SAMPLE_SIZE = 64
_FETCHED_WHOLE = 1 << 14  # Up to this many values. Ops that take a sample cost more time.
# A variable may be read before or after its update, and a Switch has a dead output.
_NOT_SAMPLED = ("Const", "Identity", "Variable", "Assign", "Apply", "Scatter", "Switch")


class Statements:
    """Finds the statement of the user's code that made an op."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._starts: dict[str, list[int]] = {}

    def of(self, op: Any) -> Frame | None:
        """Its first line, since Pythons disagree about which line of a long call is running."""
        # TensorFlow 1's public `traceback` looks at each frame's file on disk, every time.
        for frame in reversed(list(getattr(op, "_traceback", None) or op.traceback or ())):
            path, line = frame[:2] if isinstance(frame, tuple) else (frame.filename, frame.lineno)
            if path not in self._starts:
                self._starts[path] = self._read(path)
            starts = self._starts[path]
            if starts:
                return os.path.abspath(path), starts[max(0, bisect.bisect(starts, line) - 1)]
        return None

    def _read(self, path: str) -> list[int]:
        if not is_own_file(path, self._config):
            return []
        try:
            with open(path, "rb") as file:
                nodes = ast.walk(ast.parse(file.read()))
        except (OSError, SyntaxError, ValueError):
            return []
        return sorted({node.lineno for node in nodes if isinstance(node, ast.stmt)})


def handed_on(ops: Iterable[Any], results: list[Any], statements: Statements) -> list[Any]:
    """The `results`, and what `ops` pass between statements, in the order of their making."""
    made_by = {op: statements.of(op) for op in ops if not graphs.GRADIENT.search(op.name)}
    found = {tensor.name: tensor for tensor in results}
    for op, statement in made_by.items():
        found.update({t.name: t for t in op.inputs if made_by.get(t.op, ()) != statement})
    return sorted(filter(_can_be_sampled, found.values()), key=lambda t: (t.op._id, t.name))


def _can_be_sampled(tensor: Any) -> bool:
    op = tensor.op
    return (
        tensor.dtype in (tf.float16, tf.bfloat16, tf.float32, tf.float64)
        and not any(part in op.type for part in _NOT_SAMPLED)
        and op._get_control_flow_context() is None
        and op.graph.is_fetchable(op)
    )


class Samples:
    """Evenly spaced values of many tensors, packed into one so that fetching them is quick."""

    def __init__(self, tensors: list[Any]) -> None:
        flat = tf.constant([-1])
        parts = [tf.cast(tf.reshape(tensor, flat), tf.float32) for tensor in tensors]
        self._sizes = [tensor.shape.num_elements() for tensor in tensors]
        for index, size in enumerate(self._sizes):
            if size is None or size > _FETCHED_WHOLE:
                size = tf.size(parts[index]) if size is None else size
                padded = [parts[index][:: _stride(size)], tf.zeros([SAMPLE_SIZE])]
                parts[index], self._sizes[index] = tf.concat(padded, 0)[:SAMPLE_SIZE], SAMPLE_SIZE
        self.packed = tf.concat([*parts, tf.zeros([0])], 0)

    def unpack(self, packed: Any) -> Any:
        """One row for each tensor, filled up with zeros."""
        rows = np.zeros([len(self._sizes), SAMPLE_SIZE], np.float32)
        for row, values in zip(rows, np.split(packed, np.cumsum(self._sizes))):
            sample = values[:: _stride(values.size)][:SAMPLE_SIZE]
            row[: sample.size] = sample
        return rows


def _stride(size: Any) -> Any:
    """Odd, or it would often take the same column of every row."""
    return size // SAMPLE_SIZE // 2 * 2 + 1
