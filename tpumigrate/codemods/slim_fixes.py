"""Imports the repairs that tf_slim needs, in code that already uses it."""

import ast

from tpumigrate.codemods.rule import Rule
from tpumigrate.names.spelling import is_within
from tpumigrate.names.verdicts import verdict_for
from tpumigrate.rewriting.editor import Editor

RULE = Rule(
    "slim-fixes",
    "api",
    "Repair the tf_slim functions that crash on the target.",
    "tf_slim 1.1.0 reaches for TensorFlow internals that have moved, in `batch_norm` above all. "
    "A module of `tpu_support` puts them back when it is imported.",
    before="import tensorflow as tf\nimport tf_slim\n\nnormalize = tf_slim.batch_norm\n",
    after="import tensorflow as tf\nimport tf_slim\n"
    "from tpu_support import slim_fixes  # noqa: F401 (imported for its effect)\n\n"
    "normalize = tf_slim.batch_norm\n",
    errors=("No module named 'tf_keras.legacy_tf_layers'",),
)


@RULE.on(ast.Module)
def import_repairs(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if "tf_slim" not in module.text:
        return
    for identifier in sorted(module.import_roots):
        targets = (binding.imported or "" for binding in module.all_bindings(identifier))
        held = next((target for target in targets if is_within(target, "tf_slim")), None)
        for root, _, attributes in module.chains(identifier) if held else ():
            name = f"{held}{attributes}"
            verdict = verdict_for(
                name.replace("tf_slim", "tensorflow.contrib.slim", 1), file.target
            )
            for needed in (f"tpu_support.{n}" for n in (verdict.needs if verdict else ())):
                if file.imports.has(needed, root):
                    continue
                if file.fix(RULE, root, f"`{name}` needs `{needed}`."):
                    file.imports.require(needed, root)
