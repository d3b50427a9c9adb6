"""The findings about a moved name, for its imports and its uses alike."""

import ast

from tpumigrate.analysis.feature_checks import is_feature_checked, never_runs
from tpumigrate.codemods.api.moved_names.destinations import destination, replacement_of
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import dotted
from tpumigrate.names.spelling import behind_shim, is_within, short

_NAME_THE_PARTS = "Name the parts of it that you use, such as `tf.contrib.slim`, and migrate again."


def report_move(file: Editor, name: str, to: str, node: ast.AST) -> bool:
    if behind_shim(to.removeprefix("tpu_support.")):
        message = (
            f"`{short(name)}` is used as a whole here. Its shim has only the names that have a "
            "replacement, and patching it does not reach code that names those directly."
        )
        file.note(rule_for(name, file.target), node, message)
    return file.fix(rule_for(name, file.target), node, f"`{short(name)}` is now `{dotted(to)}`.")


def report_no_replacement(file: Editor, name: str, node: ast.AST) -> bool:
    replacement = replacement_of(file, name)
    advice = _NAME_THE_PARTS if replacement.name == "tensorflow.contrib" else replacement.advice
    message = f"`{short(replacement.name)}` has no replacement. {advice}"
    return file.manual(rule_for(name, file.target), node, message, todo=True)


def note_if_guarded(file: Editor, name: str, node: ast.AST) -> bool:
    """Whether the name must stay, as making it resolve would flip the program's version check."""
    # The copy of Keras inside `tensorflow.python` still imports, but does not mix with `tf.keras`.
    if is_feature_checked(file.module, node) and not is_within(name, "tensorflow.python.keras"):
        reason = "is only tried, and has a fallback"
    elif not destination(file, name) and never_runs(file.module, node, file.target):
        reason = "is in a branch that the target never takes"
    else:
        return False
    file.note(rule_for(name, file.target), node, f"`{short(name)}` {reason}, so it stays as it is.")
    return True
