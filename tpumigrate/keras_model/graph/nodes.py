"""A model as a list of nodes, each of which remembers where the user's code made it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NoReturn

RANDOM_OPS = ("RandomUniform", "RandomStandardNormal", "TruncatedNormal", "Multinomial")
WEIGHT_OPS = ("Weight", "LayerWeight")  # One of its own, and one that a stock layer holds.


class CannotConvert(Exception):
    def __init__(self, reason: str, frames: Iterable[tuple[str, int]] = ()) -> None:
        super().__init__(reason)
        self.frames = list(frames)  # Files and lines, innermost first.


@dataclass(eq=False)
class Block:
    """One call of the user's function, one variable scope that it opens, or one turn of a loop."""

    kind: str  # function, scope or loop
    name: str
    file: str
    first_line: int
    called_at: int  # The line of the enclosing block's code.
    scope: str  # The variable scope inside it.
    sizes: dict[str, Any]  # The numbers, flags and words in its Python variables.
    variables: list[str] = field(default_factory=list)  # Those with tensors, parameters first.


Path = tuple[Block, ...]  # Outermost first.


@dataclass(eq=False)
class Variable:
    name: str  # In a checkpoint.
    shape: tuple[int, ...]
    dtype: str
    trainable: bool
    initial: dict[str, Any]  # How its first value is drawn.
    attribute: str | None  # Of the user's object, if one holds its layer.
    averaged: bool  # Whether an ExponentialMovingAverage follows it.
    partitioned: bool = False  # Whether it is one part of a variable.
    initializer: Any = None
    penalties: dict[str, float] = field(default_factory=dict)  # The factors of l1 and l2.


@dataclass(frozen=True)
class Rows:
    """A number that follows the batch size: `factor * batch_size ** power + offset`."""

    factor: Fraction | float
    offset: int = 0
    power: int = 1


@dataclass(eq=False)
class Node:
    """One value. `op` is TensorFlow's name for an op, or ours for something larger."""

    op: str
    inputs: list["Node"] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    path: Path = ()
    line: int = 0
    shape: tuple[int | None, ...] | None = None  # At the first of the traced batch sizes.
    dtype: str | None = None
    value: Any = None  # Of a constant: a number, `Rows`, or nested tuples of them.
    weights: dict[str, Variable] = field(default_factory=dict)  # By their role.
    names: dict[Block, list[str]] = field(default_factory=dict)  # The user's, in each function.
    rows: Fraction | None = None  # The first axis's size, as a multiple of the batch size.
    batch_size: "Node | None" = None  # If a constant input follows it.

    @property
    def is_constant(self) -> bool:
        return self.op == "Const"

    @property
    def rank(self) -> int:
        if self.shape is None:
            self.refuse("has an input or a result of unknown rank")
        return len(self.shape)

    @property
    def frames(self) -> list[tuple[str, int]]:
        lines = [*(block.called_at for block in self.path[1:]), self.line]
        return [(block.file, line) for block, line in zip(self.path, lines, strict=False)][::-1]

    def refuse(self, why: str) -> NoReturn:
        raise CannotConvert(f"{self.op} {why}", self.frames)

    def become(self, op: str, inputs: list["Node"], **attrs: Any) -> None:
        """Compute the same value in another way."""
        self.op, self.inputs, self.attrs = op, inputs, attrs

    def beside(self, op: str, inputs: list["Node"], **attrs: Any) -> "Node":
        """A new node from the same line of the user's code."""
        return Node(op, inputs, attrs, self.path, self.line, dtype=self.dtype)


def constant(value: Any, dtype: str = "int32") -> Node:
    shape, inner = [], value
    while isinstance(inner, tuple):
        shape.append(len(inner))
        inner = inner[0] if inner else None
    return Node("Const", value=value, dtype=dtype, shape=tuple(shape))


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def number_in(node: Node) -> float | None:
    """The value of a node that is one plain number."""
    return node.value if node.is_constant and isinstance(node.value, int | float) else None


def rounded(number: float, digits: int = 7) -> float:
    """By default to the significant digits of a float32, so that 0.10000000149 is 0.1 again."""
    return float(f"{number:.{digits}g}")


def common_prefix(paths: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    prefix = []
    for parts in zip(*paths, strict=False):
        if any(part != parts[0] for part in parts):
            break
        prefix.append(parts[0])
    return tuple(prefix)


def ancestors(nodes: Iterable[Node]) -> set[Node]:
    """The nodes themselves, and all that they are computed from."""
    found, todo = set(), list(nodes)
    while todo:
        node = todo.pop()
        if node not in found:
            found.add(node)
            todo += node.inputs
    return found


@dataclass
class Graph:
    nodes: list[Node]  # Each after its inputs. Constants are only inputs, and are not listed.
    outputs: dict[str, Node]  # "loss", "predictions/KEY" and "metrics/ARGUMENT".

    @property
    def variables(self) -> dict[str, Variable]:
        return {v.name: v for node in self.nodes for v in node.weights.values()}

    def users(self) -> dict[Node, list[Node | None]]:
        """The nodes that read each node. None stands for being an output."""
        users: dict[Node, list[Node | None]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for source in node.inputs:
                users.get(source, []).append(node)
        for output in self.outputs.values():
            users.get(output, []).append(None)
        return users

    def descendants(self, is_source: Callable[[Node], bool]) -> set[Node]:
        found: set[Node] = set()
        for node in self.nodes:
            if is_source(node) or found.intersection(node.inputs):
                found.add(node)
        return found

    def learned(self) -> set[Node]:
        """The nodes that depend on a variable."""
        return self.descendants(lambda node: bool(node.weights))

    def replace(self, replacements: dict[Node, Node]) -> None:
        """Read other nodes in place of some. The user's names pass to them."""

        def final(node: Node) -> Node:
            while node in replacements:
                node = replacements[node]
            return node

        for old in replacements:
            for block, names in old.names.items():
                known = final(old).names.setdefault(block, [])
                known += [name for name in names if name not in known]
        for node in self.nodes:
            node.inputs = [final(source) for source in node.inputs]
        self.outputs = {name: final(node) for name, node in self.outputs.items()}
        self.tidy()

    def tidy(self) -> None:
        """Drop what no output needs, and list each new node just before its first reader."""
        needed, placed, ordered = ancestors(self.outputs.values()), set(), []
        for first in [*self.nodes, *self.outputs.values()]:
            todo, waiting = [first] if first in needed else [], set()
            while todo:
                node = todo[-1]
                missing = [s for s in node.inputs if s not in placed and not s.is_constant]
                if node in placed or node.is_constant:
                    todo.pop()
                elif not missing:
                    placed.add(node)
                    ordered.append(todo.pop())
                elif node in waiting:
                    node.refuse("comes before its input in one mode, and after it in another")
                else:
                    waiting.add(node)
                    todo += reversed(missing)
        self.nodes = ordered
