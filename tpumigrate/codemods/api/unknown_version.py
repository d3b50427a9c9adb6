"""Reports a file that would be migrated one way as TensorFlow 1 and another way as 2."""

import ast

from tpumigrate.analysis.tree import position
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.spelling import short

RULE = Rule(
    "unknown-version",
    "api",
    "Report code whose meaning depends on a TensorFlow version that cannot be told.",
    "Nothing in the file, its neighbours or the project's pins shows whether it was written for "
    "TensorFlow 1 or 2, or they disagree. It uses a name that means something else in each, and "
    "a wrong guess would change results silently. Say which with `--source`.",
    before="import tensorflow as tf\n\n\ndef thin(x):\n    return tf.nn.dropout(x, 0.1)\n",
)

_ADVICE = "Run again with --source tf1 or --source tf2."


@RULE.on(ast.Module)
def report_ambiguous_name(file: Editor, root: ast.Module) -> None:
    if file.version is not None:
        return
    facts = file.project.facts[file.module.path]
    if len(facts.evidence.versions) > 1 and file.module.references:
        message = "This file has names that only TensorFlow 1 has, and names that only 2 has."
        file.manual(RULE, root, f"{message} {_ADVICE}")
        return
    for use in sorted(file.module.references, key=lambda use: position(use.nodes[0])):
        node = use.nodes[-1]
        parent = file.module.parents[node]
        call = parent if isinstance(parent, ast.Call) and parent.func is node else None
        if not public_api.means_the_same(use.name, call) and file.manual(
            RULE,
            node,
            f"`{short(use.name)}` differs between TensorFlow 1 and 2, and this file's version is "
            f"unknown. {file.versions.reasons.get(file.module.path, '')} {_ADVICE}",
        ):
            return
