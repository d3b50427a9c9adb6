"""The size of the batches that a pipeline gives a TPU."""

import ast

from tpumigrate.analysis.placement.answer import span
from tpumigrate.analysis.placement.pipelines import BATCHERS
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.codemods.tpu.places import calls_at, placement
from tpumigrate.codemods.tpu.syntax import called_name
from tpumigrate.editing.calls import append_keyword
from tpumigrate.editing.editor import Editor

_EXAMPLE = """\
import tensorflow.compat.v1 as tf


def input_fn(params):
    return tf.data.Dataset.range(100).repeat().batch({})


estimator = tf.estimator.tpu.TPUEstimator(model_fn, config=config, train_batch_size=64)
estimator.train(input_fn, steps=10)
"""

REMAINDER = Rule(
    "tpu-drop-remainder",
    "tpu",
    "Batch with `drop_remainder=True` for a TPU.",
    "Without it the last batch may be smaller, so no batch has a static size, even after "
    "`repeat()`. TPUEstimator refuses that in training and evaluation; for `predict` it pads, so "
    "nothing is reported. TPUStrategy pads too, but not every op accepts the dynamic size. In "
    "evaluation and prediction the fix drops examples: pad the data instead if each one counts.",
    before=_EXAMPLE.format('params["batch_size"]'),
    after=_EXAMPLE.format('params["batch_size"], drop_remainder=True'),
    errors=(
        "must have a fixed size for dimension 0 that is known at construction time",
        "unsupported operand type(s) for *=: 'NoneType' and 'int'",
        "The features to the model returned by input_fn must have static shape",
    ),
    unsafe="a last, smaller batch is dropped.",
)

SIZE = Rule(
    "tpu-batch-size",
    "tpu",
    'Take the batch size from `params["batch_size"]`.',
    "TPUEstimator divides the global batch size among hosts or cores, and tells `input_fn` its "
    "share in `params`. A size of its own either cannot be split or silently multiplies the "
    "global batch. The fix is offered only where the size repeats the one that the estimator was "
    "given, so that nothing changes on a CPU.",
    before=_EXAMPLE.format("64, drop_remainder=True"),
    after=_EXAMPLE.format('params["batch_size"], drop_remainder=True'),
    errors=(
        "cannot be sharded",
        "does not include params argument, required by TPUEstimator to pass batch size",
    ),
    unsafe="with several hosts or per-core input, the global batch shrinks to the size asked for.",
)

_DROPS_EXAMPLES = (
    "it drops the examples of a last, smaller batch, so evaluation and prediction miss them."
)


@REMAINDER.on(ast.Module)
def drop_remainder(file: Editor, _root: ast.Module) -> None:
    batches = placement(file).batches
    for call in calls_at(file, batches):
        readers = [batch for batch in batches[span(call)] if not batch.has_static_size]
        if all(batch.mode == "predict" and batch.for_estimator for batch in readers):
            continue
        given = argument(call, BATCHERS[called_name(call)][1], "drop_remainder")
        problem = "Without `drop_remainder=True` these batches have no static size for the TPU."
        only_trains = all(batch.mode == "train" for batch in batches[span(call)])
        if given and not isinstance(given, ast.Constant):
            if any(batch.for_estimator for batch in readers):  # TPUStrategy copes, if asked to
                file.manual(REMAINDER, given, f"{problem} Its caller passes False.")
        elif file.fix(REMAINDER, _named(call), problem, None if only_trains else _DROPS_EXAMPLES):
            if given:
                file.replace(given, "True")
            else:
                file.rewrite(call, lambda node: append_keyword(node, "drop_remainder", "True"))


@SIZE.on(ast.Module)
def use_params(file: Editor, _root: ast.Module) -> None:
    batches = placement(file).batches
    for call in calls_at(file, batches.keys() - placement(file).inner_batches):
        readers = batches[span(call)]
        size = argument(call, BATCHERS.get(called_name(call), (0,))[0], "batch_size")
        if size is None or not any(batch.ignores_params for batch in readers):
            continue
        problem = 'This batch size ignores `params["batch_size"]`, its share of the TPU\'s batch.'
        if not all(batch.equals_params for batch in readers):
            file.manual(SIZE, size, f"{problem} Use that, and give the estimator the global size.")
        elif file.fix(SIZE, size, problem):
            file.replace(size, 'params["batch_size"]')


def _named(call: ast.Call) -> ast.AST:
    """In a chain of methods, the call starts lines above its own arguments."""
    return next(iter([*call.args, *call.keywords]), call)
