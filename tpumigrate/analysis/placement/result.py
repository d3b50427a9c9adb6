"""What the placement analysis found out about one file. Nodes are known by their positions."""

from dataclasses import dataclass, field
from enum import Enum, Flag, IntEnum, auto
from typing import Any, NamedTuple

Position = tuple[int, int]
Span = tuple[int, int, int, int]
"""The line and column where a node starts, and those where it ends."""
WHOLE_FILE = ()
"""In the place of a span or position."""


def span(node: Any) -> Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


class Place(Flag):
    """Where a function runs."""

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
    """What a value is computed from. A value with several sources has the highest."""

    PYTHON = 0
    UNKNOWN = 1
    """An argument of a function that has no caller in the project."""
    TENSOR = 2
    DATA = 3
    """A tensor that differs from one example or step to the next."""


class Rank(IntEnum):
    """Whether a tensor has a batch dimension. An elementwise op has its highest operand's."""

    SCALAR = auto()
    LIKELY_SCALAR = auto()
    UNKNOWN = auto()
    LIKELY_BATCHED = auto()
    BATCHED = auto()


class OutfeedTensor(NamedTuple):
    """A tensor that goes from the device to the host."""

    rank: Rank
    combine: str = "reduce_mean"
    """For a scalar, how the host makes one value of the cores' values: the name of a reduction,
    `first` if they are all equal, or `constant` for a Python number."""


class Batch(NamedTuple):
    """The call that makes a TPU's batches, as one consumer of its pipeline sees it."""

    mode: str
    """`train`, `evaluate` or `predict`; empty if it cannot be told."""
    for_estimator: bool
    has_static_size: bool
    """True if the call drops the remainder, or a later step of the pipeline sets the shape."""
    ignores_params: bool
    """True if an estimator's batch size is a number or a flag, not `params["batch_size"]`."""
    params_owners: frozenset[Span]
    """If that size is the one that the estimator was given: the functions around the call whose
    `params` is the estimator's."""


class PlainSpec(NamedTuple):
    """An EstimatorSpec that a model_fn returns to a TPUEstimator."""

    method: str
    """`evaluate` or `predict`."""
    is_called: bool
    """False if the project is not seen to call that method on a TPU."""


class FedTensor(NamedTuple):
    """A feature or label of a type that a TPU lacks."""

    dtype: str
    key: str
    """Its key in a dict; empty if there is none, or none that is known."""
    is_certain: bool
    """False if only some paths through the pipeline have it."""
    for_estimator: bool


class Question(Enum):
    """What the analysis may fail to work out, and the checks that need the answer."""

    CALLEE = "what this call runs, so that code was not checked for TPU hazards"
    PIPELINE = "this input pipeline, so its batches, slices and types were not all checked"
    OUTFEED = "the ranks of the tensors that this sends to the host, so a scalar may be among them"
    HOOK = "what this hook fetches, so check that it is no tensor of the device"
    OPTIMIZER = "which optimizer this is, so check that it is a `CrossShardOptimizer`"
    ORIGIN = "whether this is a tensor, so the slice, loop or variable that uses it was not checked"


@dataclass
class Placement:
    functions: dict[Span, Place] = field(default_factory=dict)
    origins: dict[Position, Origin] = field(default_factory=dict)
    """For the names in slices, loop headers and variables' initial values."""
    tensor_variables: set[Span] = field(default_factory=set)
    """Calls that make a variable from a tensor."""
    batches: dict[Span, set[Batch]] = field(default_factory=dict)
    inner_batches: set[Span] = field(default_factory=set)
    """Calls whose batches are, on some path, batched again."""
    outfeeds: dict[tuple[Span, str], set[tuple[OutfeedTensor, ...]]] = field(default_factory=dict)
    """By spec call and argument name: the tensors of each pair that may be passed there."""
    unaveraged_updates: set[Span] = field(default_factory=set)
    """Calls that apply one core's gradients without those of the others."""
    fetching_hooks: set[Span] = field(default_factory=set)
    """Calls that make a hook which fetches a tensor of the device."""
    plain_specs: dict[Span, set[PlainSpec]] = field(default_factory=dict)
    infeed: dict[Span, set[FedTensor]] = field(default_factory=dict)
    """By the call that gives it its type, each tensor that a TPU is fed and cannot take."""
    switched_off: dict[Span, list[tuple[Position, Position]]] = field(default_factory=dict)
    """By function, the start and end of the code that constants keep the device out of."""
    unanswered: dict[tuple[int, ...], Question] = field(default_factory=dict)
    """By the span of a call or the position of a name: where the analysis reached a limit."""
    failures: dict[tuple[int, ...], str] = field(default_factory=dict)
    """The same for exceptions in the analysis, each with its `repr`."""
    in_tpu_program: bool = False
