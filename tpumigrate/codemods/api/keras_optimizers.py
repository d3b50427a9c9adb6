"""Standalone Keras 2.2's optimizers."""

import ast

from tpumigrate.analysis.keras_era import runs_as_tf1
from tpumigrate.codemods.api.library_uses import (
    Wanted,
    call_of,
    exposed_uses,
    expressions_of,
    redirect,
)
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "keras-optimizer",
    "api",
    "Take standalone Keras's optimizers from `keras.optimizers.legacy`.",
    "Since Keras 2.11, `keras.optimizers.SGD` is a new class, which ignores `lr` with only a "
    "warning, refuses `decay`, and does not run in graph mode. In TensorFlow 1 code, `SGD`, "
    "`RMSprop` and `Adam` become their legacy classes. The other optimizers are reported, because "
    "their legacy classes have other defaults. So is a call with over two positional arguments.",
    before="import tensorflow as tf\nfrom keras.optimizers import SGD\n\ntf.Session()\n",
    after="import tensorflow as tf\nfrom keras.optimizers.legacy import SGD\n\ntf.Session()\n",
    errors=("decay is deprecated in the new Keras optimizer",),
)

_OLD_DEFAULTS = {
    "Adadelta": "`learning_rate=1.0`",
    "Adagrad": "`learning_rate=0.01` and `initial_accumulator_value=0`",
    "Adamax": "`learning_rate=0.002`",
    "Nadam": "`learning_rate=0.002`",
}
_CLASSES = {
    f"keras.optimizers.{spelling}": name
    for name in ("SGD", "RMSprop", "Adam", *_OLD_DEFAULTS)
    for spelling in (name, name.lower())
}
_WANTED = Wanted(_CLASSES)


@RULE.on(ast.Module)
def use_legacy_optimizers(file: Editor, _root: ast.Module) -> None:
    for use in exposed_uses(file, _WANTED):
        if use.name not in _CLASSES or not runs_as_tf1(
            file.project, file.versions, file.module.path
        ):
            continue
        name = _CLASSES[use.name]
        problem = f"Keras 2.11 replaced `{name}` by a class that ignores `lr`."
        advice = f"{problem} Use `keras.optimizers.legacy.{name}`"
        calls = filter(None, (call_of(file, node) for node in expressions_of(file, use)))
        if name in _OLD_DEFAULTS:
            file.manual(RULE, use.node, f"{advice}; the defaults were {_OLD_DEFAULTS[name]}.")
        elif any(len(call.args) > 2 for call in calls):
            file.manual(RULE, use.node, f"{advice} with keywords, since their order has changed.")
        elif file.fix(RULE, use.node, f"{problem} The old one is in `keras.optimizers.legacy`."):
            file.claim(use.node)
            redirect(file, use, f"keras.optimizers.legacy:{name}")
