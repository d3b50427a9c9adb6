"""What the survey found out about one file. Nodes are known by where they start and end."""

from dataclasses import dataclass, field
from enum import Enum, Flag, IntEnum, auto
from typing import Any

Span = tuple[int, int, int, int]


def span(node: Any) -> Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


class Place(Flag):
    HOST = 0
    DEVICE = auto()
    """Compiled by XLA, for a TPU or by `jit_compile`."""
    MODEL_FN = auto()
    """On the device, under a TPUEstimator."""
    LONG_LOOP = auto()
    """Under a TPUEstimator whose `iterations_per_loop` may be above 1."""
    INPUT = auto()
    """In a pipeline that feeds a TPU."""
    SHAPES_INPUT = auto()
    """In such a pipeline, and no later step of it sets the shapes."""
    NO_SUMMARIES = auto()
    """Under a model_fn that takes its summaries out of the graph's collection again."""
    MODEL_SETUP = auto()
    """On the host, inside the scope of a TPUStrategy."""


class Origin(IntEnum):
    PYTHON = 0
    UNKNOWN = 1
    """An argument whose caller is not in sight."""
    TENSOR = 2
    DATA = 3
    """A tensor that differs from one example or step to the next."""


class Rank(Enum):
    SCALAR = auto()
    LIKELY_SCALAR = auto()
    UNKNOWN = auto()
    LIKELY_BATCHED = auto()
    BATCHED = auto()


@dataclass(frozen=True)
class Sent:
    """A tensor that goes from the device to the host."""

    rank: Rank
    combine: str = "reduce_mean"
    """For a scalar, the op that makes one value of the cores' values; `first`; or `constant`."""


@dataclass(frozen=True)
class Batch:
    """The step of a pipeline that makes the TPU's batches."""

    mode: str
    """`train`, `evaluate` or `predict`; empty if it cannot be told."""
    for_estimator: bool
    has_static_size: bool
    """It drops the remainder, or a later step sets the shape."""
    ignores_params: bool = False
    equals_params: bool = False
    """It has `params` in reach, but repeats the size that the estimator was given."""


@dataclass
class Placement:
    functions: dict[Span, Place] = field(default_factory=dict)
    origins: dict[tuple[str, int], Origin] = field(default_factory=dict)
    """By name and line, for the names in slices, loop headers and variables' initial values."""
    tensor_variables: set[Span] = field(default_factory=set)
    """Calls that make a variable from a tensor."""
    batches: dict[Span, set[Batch]] = field(default_factory=dict)
    inner_batches: set[Span] = field(default_factory=set)
    """Calls whose batches are, on some path, batched again."""
    sent: dict[tuple[Span, str], set[tuple[Sent, ...]]] = field(default_factory=dict)
    """By spec call and argument name: the tensors of each pair that may be passed there."""
    lone_updates: set[Span] = field(default_factory=set)
    """Calls that apply one core's gradients without those of the others."""
    branches: dict[tuple[int, int], bool] = field(default_factory=dict)
    """By first and last line, whether the device may take a branch that a constant decides."""
    in_tpu_program: bool = False
