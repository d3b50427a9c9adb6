"""Imports the repair that tensorflow-gan needs, in code that calls the parts of it that fail."""

import ast

from tpumigrate.codemods.api.library_uses import Wanted, exposed_uses
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "gan-fixes",
    "api",
    "Repair the tensorflow-gan functions that crash on Python 3.11.",
    "In tensorflow-gan 2.1.0, its last release, `gan_loss` and the estimators call "
    "`inspect.getargspec`. A module of `tpu_support` gives it back to that package alone. "
    "The package needs Estimator, so this is for the estimator target only.",
    before="import tensorflow as tf\nimport tensorflow_gan as tfgan\n\n"
    "loss = tfgan.gan_loss(model)\n",
    after="import tensorflow as tf\nimport tensorflow_gan as tfgan\n"
    "from tpu_support import gan_fixes  # noqa: F401 (imported for its effect)\n\n"
    "loss = tfgan.gan_loss(model)\n",
    errors=("module 'inspect' has no attribute 'getargspec'",),
)

_REPAIR = "tpu_support.gan_fixes"
_FAILING = Wanted(
    f"tensorflow_gan.{name}"
    for name in ("cyclegan_loss", "estimator", "gan_loss", "python.estimator", "python.train")
)


@RULE.on(ast.Module)
def import_repair(file: Editor, _root: ast.Module) -> None:
    if file.target != "estimator":
        return
    for name, node in exposed_uses(file, _FAILING):
        if not file.imports.has(_REPAIR) and file.fix(RULE, node, f"`{name}` needs `{_REPAIR}`."):
            file.imports.require(_REPAIR, node)
