"""Imports the repair that mesh-tensorflow needs, ahead of that package."""

import ast

from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.names.spelling import is_within

RULE = Rule(
    "mesh-fixes",
    "api",
    "Let mesh-tensorflow be imported on TensorFlow 2.15.",
    "Its last release, 0.1.21, calls a private function that TensorFlow has moved. A module of "
    "`tpu_support` supplies the function while the package loads, so it has to be imported first. "
    "The package needs Estimator, so this is for the estimator target only.",
    before="import tensorflow as tf\nimport mesh_tensorflow as mtf\n",
    after="import tensorflow as tf\n"
    "from tpu_support import mesh_fixes  # noqa: F401 (imported for its effect)\n"
    "import mesh_tensorflow as mtf\n",
    errors=("has no attribute 'register_tensor_conversion_function'",),
    only_respells=True,
)

_PACKAGE, _REPAIR = "mesh_tensorflow", "tpu_support.mesh_fixes"


@RULE.on(ast.Module)
def import_repair(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if file.target != "estimator" or _PACKAGE not in module.imported_packages:
        return
    if file.imports.has(_REPAIR) or file.project.locate(module.path, _PACKAGE):
        return
    for alias, name in module.imported_names.items():
        if is_within(name, _PACKAGE):
            if file.fix(RULE, alias, f"`{_PACKAGE}` needs `{_REPAIR}` first."):
                file.imports.require(_REPAIR, alias)
