"""Notes the seeds whose random streams differ between TensorFlow 1 and 2."""

import ast

from tpumigrate.analysis.tree import argument, is_none
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "random-seed",
    "api",
    "Note a seed that gives other random numbers on TensorFlow 2.",
    "From the same weights and batches the result is the same, but two kinds of seeded stream "
    "are not: ops that take their seed only from the graph, and `shuffle(seed=...)` followed by "
    "`repeat()`, which TensorFlow fuses. An op with a seed of its own draws the same numbers.",
    before="import tensorflow as tf\n\ntf.set_random_seed(1)\n",
)

_GRAPH_SEED = (
    "Ops that are seeded only through the graph draw other numbers on TensorFlow 2. "
    "Runs stay repeatable, but do not repeat TensorFlow 1's."
)


@RULE.on_call("tf.set_random_seed", "tf.random.set_random_seed")
def note_graph_seed(file: Editor, call: ast.Call) -> None:
    if file.version == "tf1":
        file.note(RULE, call, _GRAPH_SEED)


@RULE.on_call("tf.estimator.RunConfig", "tf.estimator.tpu.RunConfig")
def note_configured_seed(file: Editor, call: ast.Call) -> None:
    seed = argument(call, None, "tf_random_seed")
    if file.version == "tf1" and seed and not is_none(seed):
        file.note(RULE, seed, _GRAPH_SEED)


@RULE.on_method("shuffle")
def note_repeated_shuffle(file: Editor, call: ast.Call) -> None:
    seed = argument(call, 1, "seed")
    if file.version == "tf1" and seed and not is_none(seed) and _is_repeated_next(file, call):
        message = "A seeded `shuffle` followed by `repeat` gives another order on TensorFlow 2."
        file.note(RULE, seed, message)


def _is_repeated_next(file: Editor, call: ast.Call) -> bool:
    module = file.module
    parent = module.parents[call]
    results: list[ast.AST] = [call]
    if isinstance(parent, ast.Assign) and isinstance(name := parent.targets[0], ast.Name):
        results += module.uses(module.binding_of(name))
    return any(getattr(module.parents[result], "attr", None) == "repeat" for result in results)
