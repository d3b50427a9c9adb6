"""Reports an import of a package that cannot work beside the target's TensorFlow."""

import ast
from functools import cache

from tpumigrate.codemods.api.library_uses import is_exposed
from tpumigrate.codemods.rule import Rule
from tpumigrate.config.settings import Target
from tpumigrate.editing.editor import Editor
from tpumigrate.environment.companions import companion, package_of
from tpumigrate.names.spelling import is_within

RULE = Rule(
    "companion-import",
    "api",
    "Report an import that cannot work beside the target's TensorFlow.",
    "Some packages, or parts of them, have no release that works there. Most of those import "
    "Estimator, which only the estimator target has. docs/companions.md lists them.",
    before="from tensor2tensor import models\nimport tensorflow.compat.v1 as tf\n",
    errors=("cannot import name 'estimator' from 'tensorflow.compat.v1'",),
)


@RULE.on(ast.Module)
def report_imports(file: Editor, _root: ast.Module) -> None:
    module = file.module
    imported = file.project.facts[module.path].imported_names
    if file.version == "tf2" or not any(_problem(name, file.target) for name in imported):
        return
    for alias, name in module.imported_names.items():
        problem = _problem(name, file.target)
        if problem and not file.project.locate(module.path, name) and is_exposed(file, alias):
            file.manual(RULE, alias, f"`{name}` does not work on this target. {problem}")


@cache
def _problem(module: str, target: Target) -> str | None:
    package = package_of(module)
    if not (known := package and companion(package, target)):
        return None
    fails = known.oldest is None or any(is_within(module, m) for m in known.failing_modules)
    return known.problem if fails else None
