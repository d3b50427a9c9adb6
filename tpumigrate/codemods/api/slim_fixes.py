"""Imports the repairs that tf_slim needs, in code that already uses it."""

import ast

from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import replacement_for
from tpumigrate.names.spelling import is_within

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
    if "tf_slim" not in module.imported_packages:
        return
    for identifier in sorted(module.import_roots):
        for root, _, attributes in module.chains(identifier):
            targets = (binding.imported or "" for binding in module.bindings(root))
            if held := next((name for name in targets if is_within(name, "tf_slim")), None):
                _require_for(file, held + attributes, root)


def _require_for(file: Editor, name: str, at: ast.AST) -> None:
    replacement = replacement_for(
        name.replace("tf_slim", "tensorflow.contrib.slim", 1), file.target
    )
    for needed in (
        f"tpu_support.{module}" for module in (replacement.needs if replacement else ())
    ):
        if not file.imports.has(needed) and file.fix(RULE, at, f"`{name}` needs `{needed}`."):
            file.imports.require(needed, at)
