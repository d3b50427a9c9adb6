"""Turn a traced graph into steps: its ops, with one step for each library call that we know."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Mapping

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow import Variable  # The base class, which compat.v1's is not.

from ..graphs import ancestors
from .call_tree import CallTree, LibraryCall, Site

_PASS_THROUGH = (
    "Identity",
    "ReadVariableOp",
    "EnsureShape",
    "CheckNumerics",
    "Print",
    "Snapshot",
    "PlaceholderWithDefault",
)
_VARIABLES = ("VarHandleOp", "VariableV2")
GET_VARIABLE = ("variable_scope.py", "_get_single_variable")


@dataclass(eq=False)
class Step:
    """One value. An op with several results is followed by an `Item` step for each."""

    op: str
    inputs: list[Step]
    site: Site
    attrs: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, str] = field(default_factory=dict)  # A layer's variables, by their role.
    tensor: Any = None
    shape: Any = None
    dtype: str | None = None
    value: Any = None  # Of a constant, as an array.
    aliases: list[str] = field(default_factory=list)  # The names of its tensors.


def variable_behind(value: Any) -> str | None:
    """The variable that `value` is, or reads, casts or reshapes."""
    if isinstance(value, Variable):
        return str(value.op.name)
    while tf.is_tensor(value) and value.op.type in (*_PASS_THROUGH, "Cast", "Reshape"):
        value = value.op.inputs[0]
    return value.op.name if tf.is_tensor(value) and value.op.type in _VARIABLES else None


def plain(value: Any) -> Any:
    """An attribute or argument, as JSON can hold it."""
    if tf.is_tensor(value):
        value = tf.get_static_value(value)
    if isinstance(value, tf.TensorShape):
        return None if value.rank is None else value.as_list()
    if isinstance(value, tf.DType):
        return value.base_dtype.name
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    if isinstance(value, tf.Dimension):
        return value.value
    return value if isinstance(value, (bool, int, float, str)) else None


class Steps:
    """All steps of one graph, in the order in which model_fn made them."""

    def __init__(self, tree: CallTree, fed: Mapping[str, Any]) -> None:
        self.all: list[Step] = []
        self._tree = tree
        self._by_tensor: dict[str, Step] = {}
        self._site = Site(None, 0)
        for name, tensor in fed.items():
            self.stands_for(tensor, self.add("Input", [], name=name))

    def read(self, wanted: Iterable[Any], readers: Mapping[tuple[str, str], Reader]) -> None:
        ops = self._tree.graph.get_operations()
        needed = ancestors((tensor.op for tensor in wanted), control=False)
        ending: dict[int, list[LibraryCall]] = {}
        for call in self._tree.library_calls:
            ending.setdefault(call.ops.stop - 1, []).append(call)
        for index, op in enumerate(ops):
            if op in needed or op.type in _VARIABLES:
                self._site = self._tree.site_of(index)
                self._read_op(op)
            for call in ending.get(index, ()):
                self._site = call.site
                results = filter(tf.is_symbolic_tensor, tf.nest.flatten(call.result))
                if call.function == GET_VARIABLE and isinstance(call.result, Variable):
                    self._read_op(call.result.op)  # Each use of a shared variable is a step.
                elif call.ops and call.function in readers and any(t.op in needed for t in results):
                    readers[call.function](call, self)

    def _read_op(self, op: Any) -> None:
        if op.type in _VARIABLES:
            step = self.add("Weight", [], name=op.name)
            self._by_tensor[op.outputs[0].name] = step
            step.aliases.append(op.outputs[0].name)
        elif op.outputs and op.outputs[0].name not in self._by_tensor:
            if op.type in _PASS_THROUGH or op.type == "IdentityN":
                for tensor, source in zip(op.outputs, op.inputs):
                    self._by_tensor[tensor.name] = self.of(source)
                    self.of(source).aliases.append(tensor.name)
                return
            named = (name for name in op.node_def.attr if name[0] != "_" and name != "value")
            attrs = {name: plain(op.get_attr(name)) for name in named}
            step = self.add(op.type, list(op.inputs))
            step.attrs = attrs
            self.stands_for(list(op.outputs) if len(op.outputs) > 1 else op.outputs[0], step)

    def of(self, value: Any) -> Step:
        """The step for a tensor, a variable or a Python value."""
        if isinstance(value, Step):
            return value
        if isinstance(value, Variable):
            value = value.op.outputs[0]
        if tf.is_symbolic_tensor(value):
            # The missing ones come later in the graph: they close a loop.
            return self._by_tensor.get(value.name) or self.add("NextIteration", [])
        step = self.add("Const", [])
        step.value = np.array(plain(value))
        step.shape, step.dtype = list(step.value.shape), step.value.dtype.name.replace("64", "32")
        return step

    def add(self, op: str, inputs: list[Any], weights: Any = None, **attrs: Any) -> Step:
        """`weights` maps roles to variables. A role that has none is left out."""
        behind = {role: variable_behind(value) for role, value in (weights or {}).items()}
        step = Step(op, [self.of(value) for value in inputs], self._site)
        step.attrs = {name: plain(value) for name, value in attrs.items()}
        step.weights = {role: name for role, name in behind.items() if name}
        self.all.append(step)
        return step

    def item(self, step: Step, index: int, count: int) -> Step:
        return self.add("Item", [step], index=index, count=count)

    def stands_for(self, result: Any, step: Step) -> None:
        """From now on `result`, a tensor or a sequence of them, is what `step` computes."""
        if isinstance(result, (list, tuple)):
            for index, tensor in enumerate(result):
                self.stands_for(tensor, self.item(step, index, len(result)))
            return
        step.tensor, step.shape, step.dtype = result, plain(result.shape), plain(result.dtype)
        step.aliases.append(result.name)
        self._by_tensor[result.name] = step

    def needed_by(self, outputs: Iterable[Step]) -> list[Step]:
        needed = set(outputs)
        for step in reversed(self.all):
            if step in needed:
                needed.update(step.inputs)
        return [step for step in self.all if step in needed]


Reader = Callable[[LibraryCall, Steps], None]
