"""Gives the scalars in `host_call` and `eval_metrics` a batch dimension."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Sequence

from tpumigrate.analysis.placement.call_names import OUTFEED_POSITIONS
from tpumigrate.analysis.placement.queries import calls_at, placement
from tpumigrate.analysis.placement.result import OutfeedTensor, Rank, span
from tpumigrate.analysis.syntax import called_name
from tpumigrate.analysis.tree import argument, is_none
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.wrapping import spell_in_both_versions, wrap

_EXAMPLE = """\
import tensorflow.compat.v1 as tf


def model_fn(features, mode):
    step = tf.train.get_global_step()
    loss = tf.reduce_mean(features)
    host_call = {}
    return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=loss, host_call=host_call)
"""

RULE = Rule(
    "tpu-host-call-scalar",
    "tpu",
    "Give the scalars in `host_call` and `eval_metrics` a batch dimension.",
    "The host joins the cores' tensors along their first axis, so each needs one. On a CPU the "
    "function is called directly, and any shape passes. `drop_remainder` does not help.\n\n"
    "The fix reshapes each scalar to `[1]` on the device and makes it a scalar again on the host: "
    "the step as it is, a loss as its mean over the cores, a sum or maximum over the batch as the "
    "same over the cores. Where the source points to a scalar but does not show every rank, "
    "`tpu_support.outfeed.allow_scalars` does this while the graph is built.",
    before=_EXAMPLE.format("(log, [step, loss])"),
    after=_EXAMPLE.format(
        "(lambda step, loss: log(step[0], tf.reduce_mean(loss)),\n"
        "                 [tf.reshape(step, [1]), tf.reshape(loss, [1])])"
    ),
    errors=(
        "All tensors outfed from TPU should preserve batch size dimension, but got scalar",
        "is a scalar, but tensors for host_call and eval_metrics are joined",
    ),
)

_MOST_INLINE = 4


@RULE.on(ast.Module)
def batch_scalars(file: Editor, _root: ast.Module) -> None:
    outfeeds = placement(file).outfeeds
    for spec in calls_at(file, (where for where, _ in outfeeds)):
        for name, index in OUTFEED_POSITIONS.items():
            pairs = outfeeds.get((span(spec), name), set())
            ranks = {tensor.rank for pair in pairs for tensor in pair}
            given = argument(spec, index, name)
            if given and ranks & {Rank.SCALAR, Rank.LIKELY_SCALAR}:
                _fix(file, given, name, pairs, Rank.SCALAR in ranks)
            elif Rank.SCALAR in ranks:  # it comes in `**keywords`
                advice = "Reshape it to `[1]`; the host then receives one value for each core."
                file.manual(RULE, spec, f"`{name}` has a scalar, which a TPU cannot send. {advice}")


def _fix(
    file: Editor, given: ast.expr, name: str, pairs: set[tuple[OutfeedTensor, ...]], certain: bool
) -> None:
    literal = _literal_pair(file, given)
    problem = f"`{name}` {'has' if certain else 'may have'} a scalar, which a TPU cannot send."
    only = next(iter(pairs)) if len(pairs) == 1 else ()
    if literal and _is_only_sent(file, given) and _can_inline(file, literal, only):
        if file.fix(RULE, literal, f"{problem} It goes as `[1]`, and arrives as a scalar."):
            _inline(file, literal, only)
        return
    totals = [at for at, tensor in enumerate(only) if tensor.combine == "reduce_sum"]
    has_positions = bool(literal and _items(literal.elts[1]))
    action = (
        "While the graph is built, each gets a batch dimension. The host receives a float as its "
        "mean over the cores, and an integer as the first core has it."
    )
    if file.fix(RULE, literal or given, f"{problem} {action}"):
        helper = file.spell("tpu_support.outfeed:allow_scalars", given)
        wrap(file, given, helper, *([f"totals={totals}"] if totals and has_positions else []))
        if not has_positions and any(t.combine == "reduce_sum" for pair in pairs for t in pair):
            advice = "One of them is a sum over the batch: list its position in `totals=`."
            file.manual(RULE, literal or given, f"`{name}` sends scalars. {advice}")


def _literal_pair(file: Editor, given: ast.expr) -> ast.Tuple | ast.List | None:
    """The one pair that can arrive here, if it is written out in this function."""
    module, options = file.module, [given]
    if isinstance(given, ast.Name):
        bindings = module.bindings(given)
        is_local = all(b.value and b.scope is module.scope_of(given) for b in bindings)
        options = [b.value for b in bindings if b.value] if is_local else []
    elif isinstance(given, ast.IfExp):
        options = [given.body, given.orelse]
    match [option for option in options if not is_none(option)]:
        case [ast.Tuple(elts=[_, _]) | ast.List(elts=[_, _]) as pair]:
            return pair
    return None


def _is_only_sent(file: Editor, given: ast.expr) -> bool:
    """Whether only the spec uses the pair. Other code would expect the tensors as they were."""
    bindings = file.module.bindings(given) if isinstance(given, ast.Name) else []
    return all(use is given for binding in bindings for use in file.module.uses(binding))


def _items(tensors: ast.expr) -> list[tuple[str | None, ast.expr]]:
    """The keywords and values of a list, tuple or dict that is written out."""
    if isinstance(tensors, ast.List | ast.Tuple):
        is_plain = not any(isinstance(item, ast.Starred) for item in tensors.elts)
        return [(None, item) for item in tensors.elts if is_plain]
    if isinstance(tensors, ast.Dict):
        keys = [getattr(key, "value", None) for key in tensors.keys]
        if all(isinstance(key, str) for key in keys):
            return list(zip(keys, tensors.values, strict=True))
    return []


def _parameters(items: Sequence[tuple[str | None, ast.expr]]) -> list[str]:
    """Names for the parameters of the lambda that receives the items."""
    names = []
    for at, (key, value) in enumerate(items):
        is_step = called_name(value).endswith("global_step")
        names.append(key or getattr(value, "id", "step" if is_step else f"value_{at}"))
    return names


def _can_inline(file: Editor, pair: ast.Tuple | ast.List, sent: tuple[OutfeedTensor, ...]) -> bool:
    function, tensors = pair.elts
    items = _items(tensors)
    names = _parameters(items)
    if not (isinstance(function, ast.Name) and 0 < len(items) == len(sent) <= _MOST_INLINE):
        return False
    # The lambda reads the function's name later, so that must keep its value.
    scopes = [binding.scope for binding in file.module.all_bindings(function.id)]
    taken = {function.id, *file.module.import_roots}
    return (
        len(scopes) == len(set(scopes))
        and not any(isinstance(up, ast.For | ast.While) for up in file.module.ancestors(pair))
        and all(tensor.rank in (Rank.SCALAR, Rank.BATCHED) for tensor in sent)
        and not any(tensor.combine == "constant" for tensor in sent)
        and len(set(names) - taken) == len(names)
        and all(name.isidentifier() and not keyword.iskeyword(name) for name in names)
    )


def _inline(file: Editor, pair: ast.Tuple | ast.List, sent: tuple[OutfeedTensor, ...]) -> None:
    """Reshape each scalar, and give the host function a lambda that makes it a scalar again."""
    function, tensors = pair.elts
    items = _items(tensors)
    names, arguments = _parameters(items), []
    for name, (key, value), tensor in zip(names, items, sent, strict=True):
        received = name
        if tensor.rank is Rank.SCALAR:
            wrap(file, value, spell_in_both_versions(file, "reshape", value), "[1]")
            is_first = tensor.combine == "first"
            received = (
                f"{name}[0]"
                if is_first
                else f"{spell_in_both_versions(file, tensor.combine, pair)}({name})"
            )
        arguments.append(f"{key}={received}" if key else received)
    code = f"lambda {', '.join(names)}: {file.source(function)}({', '.join(arguments)})"
    file.rewrite(function, lambda _: cst.parse_expression(code))
    _break_line_between(file, pair)


def _break_line_between(file: Editor, pair: ast.Tuple | ast.List) -> None:
    """Both halves have grown, so put the tensors below the function if brackets allow it."""
    function, tensors = pair.elts
    gap = file.splice.span(function)[1], file.splice.span(tensors)[0]
    if file.source(pair)[0] in "([" and pair.col_offset < function.col_offset:
        if file.splice.data[slice(*gap)].strip(b" ") == b",":
            column = file.splice.line_and_column(function)[1] - 1
            file.splice.put(*gap, ",\n" + " " * column)
