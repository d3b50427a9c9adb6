"""Reports every TensorFlow name that would still not resolve after the migration."""

import ast

from tpumigrate.analysis.feature_checks import depends_on_version
from tpumigrate.codemods.api.missing_name_advice import advice_for
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.codemods.api.own_names import is_added_by_program
from tpumigrate.codemods.api.resolving import KEEP_KERAS_2, has_keras_3, resolves
from tpumigrate.codemods.rule import Rule, Stage
from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.replacements import is_known_module, replacement_for
from tpumigrate.names.spelling import (
    is_tensorflow,
    is_within,
    short,
    without_compat,
)

RULE = Rule(
    "missing-name",
    "api",
    "Report a TensorFlow name that the target does not have.",
    "The name is checked against a list taken from the target TensorFlow itself. On the keras "
    "target, TensorFlow 2 code that needs no tf-keras is checked against Keras 3. This also "
    "reports names given as strings to `import_module` or `mock.patch`, which are never "
    "rewritten, and the placeholders that an earlier migration left for names with no replacement.",
    before="import tensorflow.compat.v1 as tf\n\nproduct = tf.mul(2, 3)\n",
    stage=Stage.LEFTOVERS,
    only_respells=True,
)

_TAKE_A_DOTTED_NAME = {"import_module", "__import__", "patch", "LazyLoader"}
_SEE_RELEASE_NOTES = "Look for its replacement in TensorFlow's release notes."
# The packages behind the public API. They exist, but the tables list only their public paths.
_GENERATED = ("tensorflow._api.v2", "tensorflow_estimator.python.estimator.api._v")


@RULE.on(ast.Module)
def report_uses(file: Editor, _root: ast.Module) -> None:
    missing = {name for name in file.module.referenced_names if _is_missing(file, name)}
    for use in file.module.references if missing else ():
        if use.name in missing and use.certain:
            node = use.nodes[-1]
            checked_at_import = len(use.nodes) == 1 or _is_missing(file, use.base)
            if (
                not checked_at_import
                and isinstance(getattr(node, "ctx", None), ast.Load)
                and node not in file.claimed
                and not is_added_by_program(file, use.name)
            ):
                _report(file, node, use.name)


@RULE.on(ast.Module)
def report_imports(file: Editor, _root: ast.Module) -> None:
    for alias, name in file.module.imported_names.items():
        if not is_tensorflow(name) or alias in file.claimed or replacement_for(name, file.target):
            continue
        module = getattr(file.module.parents[alias], "module", None) or name
        gone = not _is_public(module) and not is_known_module(module, file.target)
        if (gone and not name.startswith(_GENERATED)) or _is_missing(file, name.removesuffix(".*")):
            _report(file, alias, name)


@RULE.on(ast.Module)
def report_names_in_strings(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if not any(name in module.loads or name in module.method_calls for name in _TAKE_A_DOTTED_NAME):
        return
    for call in module.nodes(ast.Call):
        if getattr(call.func, "attr", getattr(call.func, "id", "")) in _TAKE_A_DOTTED_NAME:
            for passed in call.args:
                name = getattr(passed, "value", None)
                if isinstance(name, str) and replacement_for(name, file.target):
                    message = f"`{name}` is named in a string, and is not in the target."
                    file.manual(RULE, passed, f"{message} Import it plainly, and migrate again.")


@RULE.on_call("tpu_support.unavailable.unavailable", "tpu_support.dead_ends.unavailable")
def report_placeholder(file: Editor, call: ast.Call) -> None:
    if not file.is_first_pass:
        return  # the rule that wrote it has reported it
    name = str(getattr(call.args[0], "value", "")) if call.args else ""
    for node, used in _members_used(file, call, name) or [(call, name)]:
        original = _in_full(used)
        replacement = replacement_for(original, file.target)
        advice = replacement.advice if replacement and not replacement.to else "Replace it by hand."
        rule = rule_for(original, file.target)
        if file.allows(RULE, call):
            message = f"`{used}` is a placeholder that raises when it is used. {advice}"
            file.manual(rule if rule.is_enabled(file.settings) else RULE, node, message)


def _members_used(file: Editor, call: ast.Call, name: str) -> list[tuple[ast.expr, str]]:
    """Where a placeholder is bound in place of a module: each `module.member`, and its old name."""
    module, statement = file.module, file.module.parents[call]
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    if not isinstance(target, ast.Name) or not is_known_module(_in_full(name), file.target):
        return []
    return [
        (nodes[1], f"{name}.{attributes.split('.')[1]}")
        for root, nodes, attributes in module.chains(target.id)
        if attributes and any(binding.value is call for binding in module.bindings(root))
    ]


def _in_full(name: str) -> str:
    return name.replace("tf.", "tensorflow.", 1)


def _is_public(name: str) -> bool:
    """Whether the list of public names is the place to look."""
    member = public_api.member_of(name)
    is_private = public_api.is_unknown(name) and is_known_module(member, "estimator")
    return is_within(name, "tensorflow") and not is_private


def _is_missing(file: Editor, name: str) -> bool:
    if resolves(file, name):
        return public_api.is_only_in_keras_2(name) and has_keras_3(file)
    return (
        _is_public(name)
        and not replacement_for(name, file.target)
        and ".__" not in name
        and not name.startswith(_GENERATED)
        and not (public_api.is_only_in_keras_3(name) and has_keras_3(file))
    )


def _report(file: Editor, node: ast.AST, name: str) -> None:
    needs_keras_2, name = public_api.is_public(name) and resolves(file, name), without_compat(name)
    if depends_on_version(file.module, node):
        file.note(RULE, node, f"`{short(name)}` is not in the target, but has a fallback.")
        return
    if needs_keras_2:
        advice = f"Keras 3 has dropped it. {KEEP_KERAS_2}"
    else:
        advice = advice_for(file, name, node) if _is_public(name) else _SEE_RELEASE_NOTES
    file.manual(RULE, node, f"`{short(name)}` is not in the target. {advice}", todo=True)
