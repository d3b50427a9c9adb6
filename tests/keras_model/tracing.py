"""Write traces by hand, as the tracing run records them, so that these tests need no TensorFlow."""

import ast
import contextlib
import re
from collections import Counter

from tpumigrate.keras_model.convert import convert

UNIFORM = {"kind": "uniform", "scale": 0.2, "shift": -0.1}


class Trace:
    """Each method adds a step on the next line of the current block, and returns its number."""

    def __init__(self, mode, batch):
        self.mode, self.batch, self.training = mode, batch, mode == "train"
        self.steps, self.blocks, self.variables, self.outputs = [], [], {}, {}
        self.side_effects = []
        self._open, self._lines, self._ordinals = [], [], Counter()

    @contextlib.contextmanager
    def block(self, name, kind="function", line=None, **sizes):
        parent = self._open[-1] if self._open else None
        outer = self.blocks[parent]["scope"] if self._open else ""
        scope = "/".join(filter(None, [outer, name])) if kind == "scope" else outer
        self.blocks.append(
            {
                "kind": kind,
                "name": name,
                "parent": parent,
                "scope": scope,
                "sizes": sizes,
                "file": "model.py",
                "first_line": len(name.rstrip("0123456789")),
                "names": {},
                "called_at": self._line(line),
                "ordinal": self._ordinals[parent, name],
            }
        )
        self._ordinals[parent, name] += 1
        self._open.append(len(self.blocks) - 1)
        self._lines.append(0)
        yield
        self._open.pop()
        self._lines.pop()

    def _line(self, line):
        if self._lines:
            self._lines[-1] = line or self._lines[-1] + 1
        return self._lines[-1] if self._lines else 0

    def op(self, op, *inputs, shape=None, dtype="float32", line=None, value=None, **attrs):
        """It has the shape of its first input, unless it is given one."""
        self.steps.append(
            {
                "op": op,
                "inputs": list(inputs),
                "attrs": attrs,
                "weights": {},
                "value": value,
                "shape": self.steps[inputs[0]]["shape"] if shape is None else list(shape),
                "dtype": dtype,
                "tensors": [str(len(self.steps))],
                "block": self._open[-1] if op != "Input" else None,
                "line": self._line(line),
            }
        )
        return len(self.steps) - 1

    def constant(self, value, shape=(), dtype="float32"):
        self._lines[-1] -= 1
        return self.op("Const", shape=shape, dtype=dtype, value=value)

    def feature(self, key, *shape):
        return self.op("Input", shape=(self.batch, *shape), name=f"features/{key}")

    def weight(self, name, *shape, initial=UNIFORM, line=None):
        name = "/".join(filter(None, [self.blocks[self._open[-1]]["scope"], name]))
        self.variables[name] = {
            "shape": shape,
            "dtype": "float32",
            "trainable": True,
            "initial": initial,
            "attribute": None,
            "averaged": False,
        }
        return self.op("Weight", shape=shape, name=name, line=line)

    def dense(self, x, units, name="dense", line=None, **options):
        line = self._line(line)
        kernel = self.weight(f"{name}/kernel", self.steps[x]["shape"][-1], units, **options)
        return self.op("MatMul", x, kernel, shape=(self.batch, units), line=line)

    def call(self, step, name):
        """The current function's name for a step."""
        function = next(n for n in self._open[::-1] if self.blocks[n]["kind"] == "function")
        self.blocks[function]["names"].setdefault(str(step), []).append(name)
        return step

    def as_json(self):
        return {
            "batch_size": self.batch,
            "steps": self.steps,
            "blocks": self.blocks,
            "outputs": self.outputs,
            "variables": self.variables,
            "unpacked": {},
            "optimization": [],
            "side_effects": self.side_effects,
            "extras": [],
            "updated": list(self.variables),
        }


def converted(model_fn, refused=None, failed_at=None):
    """`model_fn(trace)` returns its predictions, or them and its loss."""
    traces = {}
    for mode in (mode for mode in ("train", "eval", "infer") if mode not in (refused or {})):
        for batch in (22, 26):
            trace = Trace(mode, batch)
            with trace.block("model_fn"):
                returned = model_fn(trace)
                predictions, loss = returned if isinstance(returned, tuple) else (returned, None)
                if mode == "infer":
                    trace.outputs["predictions"] = predictions
                elif loss is not None:
                    trace.outputs["loss"] = loss
                else:
                    axes = trace.constant([0, 1], [2], "int32")
                    trace.outputs["loss"] = trace.op("Mean", predictions, axes, shape=())
            traces.setdefault(mode, []).append(trace.as_json())
    recorded = {"traces": traces, "refused_modes": refused or {}, "failed_at": failed_at or {}}
    return convert(recorded, "model", lambda file, line: f"{file}:{line}")


def source_of(model_fn):
    """On one line for each statement, whatever the formatter did."""
    return ast.unparse(ast.parse(converted(model_fn).source))


def classes_in(source):
    return re.findall(r"^class (\w+)", source, re.M)
