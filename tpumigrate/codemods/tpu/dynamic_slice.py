"""Gives `x[i:i + n]` in an input pipeline its static length back."""

import ast

from tpumigrate.analysis.placement.queries import origin, placement, runs_in
from tpumigrate.analysis.placement.result import Origin, Place
from tpumigrate.analysis.slice_length import slice_length
from tpumigrate.analysis.syntax import call_taking, called_name, integer, values_in
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.wrapping import wrap

_EXAMPLE = """\
import tensorflow as tf
{}
strategy = tf.distribute.TPUStrategy()
series = tf.zeros([100, 7])
windows = tf.data.Dataset.range(92).map(lambda i: {})
batches = strategy.experimental_distribute_dataset(windows.batch(8, drop_remainder=True))
"""

RULE = Rule(
    "tpu-dynamic-slice",
    "tpu",
    "Give a slice that starts at a tensor a static length.",
    "`x[i:i + n]` is shorter than `n` near the end of `x`, so with a tensor `i` TensorFlow does "
    "not know its length, and a TPU has to. The fix states the length with `tf.ensure_shape`, "
    "which checks it; `set_shape` would let a short window through unnoticed.",
    before=_EXAMPLE.format("", "series[i:i + 8]"),
    after=_EXAMPLE.format(
        "from tpu_support import static_shape\n", "static_shape.with_length(series[i:i + 8], 8)"
    ),
    errors=(
        "Dynamic Spatial Convolution is not supported",
        "The features to the model returned by input_fn must have static shape",
        "The labels to the model returned by input_fn must have static shape",
    ),
    unsafe="a window that runs past the end now raises, where it used to come out shorter.",
)

_SETS_SHAPE = ("set_shape", "ensure_shape", "reshape", "with_length", "resize", "pad_to_")
_FORGETS_LENGTH = ("reduce_", "shape", "size", "print", "assert")


@RULE.on(ast.Module)
def state_lengths(file: Editor, _root: ast.Module) -> None:
    module = file.module
    for window in module.nodes(ast.Slice) if placement(file).functions else ():
        if not (window.lower and window.upper and _varies(file, window.lower)):
            continue
        whole = next(up for up in module.ancestors(window) if isinstance(up, ast.Subscript))
        if not runs_in(file, window, Place.SHAPES_INPUT) or _is_harmless(file, whole):
            continue
        length, axis = _length(file, window), _axis(whole, window)
        if length is None or axis is None:
            continue
        message = (
            f"This slice starts at a tensor, so a TPU cannot know that its length is {length}."
        )
        if file.fix(RULE, whole, message):
            helper = file.spell("tpu_support.static_shape:with_length", whole)
            wrap(file, whole, helper, length, *([f"axis={axis}"] if axis else []))


def _varies(file: Editor, node: ast.AST) -> bool:
    """Whether the expression differs from one element of the dataset to the next."""
    is_random = any("random" in (file.module.api_name(part) or "") for part in ast.walk(node))
    return is_random or any(origin(file, name) is Origin.DATA for name in values_in(node))


def _length(file: Editor, window: ast.Slice) -> str | None:
    width = slice_length(file.module, window, lambda node: _varies(file, node))
    step = 1 if window.step is None else integer(window.step)
    if width is None or step is None or step < 1 or width.startswith("-"):
        return None
    if width.isdigit():
        return str(len(range(0, int(width), step)))
    return width if step == 1 else f"({width} + {step - 1}) // {step}"


def _axis(whole: ast.Subscript, window: ast.Slice) -> int | None:
    """The window's axis in the result, where an index drops an axis and `None` adds one."""
    indexes = whole.slice.elts if isinstance(whole.slice, ast.Tuple) else [whole.slice]
    if window not in indexes:
        return None
    at = indexes.index(window)
    words = [ast.unparse(index).rpartition(".")[2] or "..." for index in indexes]
    stays = [
        isinstance(index, ast.Slice) or word in ("None", "newaxis")
        for index, word in zip(indexes, words, strict=True)
    ]
    return -sum(stays[at:]) if "..." in words[:at] else sum(stays[:at])


def _is_harmless(file: Editor, value: ast.Subscript) -> bool:
    """Whether the function goes on to give the window a shape, or never passes its length on."""
    module = file.module
    parent = module.parents[value]
    if isinstance(value.ctx, ast.Store | ast.Del):
        return True
    uses: list[ast.expr] = [value]
    if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name):
        uses = [*module.uses(module.binding_of(parent.targets[0]))]
    chains = [_calls_passed(file, use) for use in uses]
    if any(name.startswith(_SETS_SHAPE) for names in chains for name in names):
        return True
    return all(any(name.startswith(_FORGETS_LENGTH) for name in names) for names in chains)


def _calls_passed(file: Editor, node: ast.AST) -> list[str]:
    """The names of the calls that a value passes through, as far as its statement."""
    names, parents = [], file.module.parents
    while not isinstance(node, ast.stmt | ast.Lambda):
        parent = parents[node]
        if call := call_taking(file.module, node):
            reduces_part = called_name(call).startswith("reduce_") and _has_later_axis(call)
            names += [] if reduces_part else [called_name(call)]
        elif isinstance(parent, ast.Attribute):
            names.append(parent.attr)
        node = parent
    return names


def _has_later_axis(call: ast.Call) -> bool:
    """Whether a reduction leaves the first axis, which is where nearly every window lies."""
    axis = argument(call, 1, "axis")
    return axis is not None and integer(axis) != 0
