"""Replaces TensorFlow 1's names in TensorFlow 2 code, without bringing its behaviour back."""

import ast
from functools import partial

from tpumigrate.analysis.ambiguous_names import ambiguous_uses
from tpumigrate.analysis.feature_checks import depends_on_version
from tpumigrate.analysis.module import Reference
from tpumigrate.codemods.api.missing_name_advice import is_refused_by_keras_3
from tpumigrate.codemods.api.own_names import is_added_by_program
from tpumigrate.codemods.api.resolving import is_in_compat_v1
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.calls import append_keyword
from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.replacements import replacement_for
from tpumigrate.names.spelling import compat_version, short, without_compat
from tpumigrate.names.tf1_names import CASTS, exact_replacement, is_tf1_only, mode_free_spelling

RULE = Rule(
    "tf1-leftover",
    "api",
    "Replace a TensorFlow 1 name that was left in TensorFlow 2 code.",
    "A name becomes TensorFlow 2's name for the same function, or else its `compat.v1` name if it "
    "works alike with and without a graph. So does a function that is called with a keyword that "
    "only TensorFlow 1 has; otherwise that keyword is reported. The file keeps TensorFlow 2's "
    "behaviour. A name that depends on a graph is left to `missing-name`, and one that the program "
    "itself assigns is left alone.",
    before="import tensorflow.compat.v2 as tf\n\nnoise = tf.to_float(tf.random_uniform([]))\n",
    after="import tensorflow.compat.v2 as tf\n\n"
    "noise = tf.cast(tf.random.uniform([]), dtype=tf.float32)\n",
)


@RULE.on(ast.Module)
def replace_leftovers(file: Editor, _root: ast.Module) -> None:
    uses = _leftovers(file)
    if uses and file.version is None and not has_only_exact_leftovers(file):
        return  # these names may be all that shows the file to be TensorFlow 1
    for use in uses:
        if (path := _replacement(file, use)) and use.nodes[-1] not in file.claimed:
            _replace(file, use, path)
        elif not path and not is_tf1_only(use.name, file.target):
            _report_keywords(file, use)


def has_only_exact_leftovers(file: Editor) -> bool:
    """Whether replacing them gives code that is right whichever version the file was for."""
    uses = _leftovers(file)
    shown = file.project.facts[file.module.path].evidence.versions.get("tf1", "tf.")
    return (
        bool(uses)
        and shown.startswith("tf.")
        and all(_replacement(file, use) for use in uses)
        and set(ambiguous_uses(file.module)) <= set(uses)
    )


def _leftovers(file: Editor) -> list[Reference]:
    module = file.module
    names = {
        name
        for name in module.referenced_names
        if not is_in_compat_v1(file, name) and not replacement_for(name, file.target)
    }
    return [
        use
        for use in (module.references if names else ())
        if use.name in names and use.certain
        if is_tf1_only(use.name, file.target) or _tf1_keywords(file, use)
        if not depends_on_version(module, use.nodes[-1]) and not is_added_by_program(file, use.name)
    ]


def _call_of(file: Editor, use: Reference) -> ast.Call | None:
    parent = file.module.parents[use.nodes[-1]]
    return parent if isinstance(parent, ast.Call) and parent.func is use.nodes[-1] else None


def _tf1_keywords(file: Editor, use: Reference) -> list[str]:
    call = _call_of(file, use)
    if not (call and call.keywords):
        return []
    name, passed = without_compat(use.name), (keyword.arg or "" for keyword in call.keywords)
    return [word for word in passed if public_api.version_of_keyword(name, word) == "tf1"]


def _report_keywords(file: Editor, use: Reference) -> None:
    words = " or ".join(f"`{word}`" for word in _tf1_keywords(file, use))
    message = f"TensorFlow 2's `{short(without_compat(use.name))}` does not take {words}."
    file.manual(RULE, use.nodes[-1], f"{message} Pass what its signature asks for instead.")


def _replacement(file: Editor, use: Reference) -> str | None:
    """What to write after `tf.` instead; None if nothing is exact, or the use has no `tf.`."""
    name, call = without_compat(use.name), _call_of(file, use)
    is_load = isinstance(getattr(use.nodes[-1], "ctx", None), ast.Load)
    is_read = is_load or name != public_api.member_of(name)  # as in `tf.flags.FLAGS.size = 1`
    if without_compat(use.base) != "tensorflow" or use.reexported or not is_read:
        return None
    if is_refused_by_keras_3(file, name):
        return None
    if is_tf1_only(name, file.target):
        return exact_replacement(name, file.target)
    assert call
    versions = {public_api.version_of_keyword(name, k.arg or "") for k in call.keywords}
    is_keras_3 = file.target == "keras" and name.startswith("tensorflow.keras.")
    return None if "tf2" in versions or is_keras_3 else mode_free_spelling(name)


def _replace(file: Editor, use: Reference, path: str) -> None:
    name, node, call = without_compat(use.name), use.nodes[-1], _call_of(file, use)
    top = file.source(use.nodes[0])
    if name in CASTS and call and len(call.args) == 1 and not _is_starred(call):
        if file.fix(RULE, node, f"`{short(name)}` is now `tf.cast`."):
            file.replace(node, f"{top}.cast")
            file.rewrite(
                call, partial(append_keyword, keyword="dtype", code=f"{top}.{CASTS[name]}")
            )
        return
    if compat_version(use.base) == "v1" and not path.startswith("compat."):
        path = f"compat.v2.{path}"
    if file.fix(RULE, node, f"TensorFlow 1's `{short(name)}` is now `tf.{path}`."):
        file.replace(node, f"{top}.{path}")


def _is_starred(call: ast.Call) -> bool:
    return isinstance(call.args[0], ast.Starred)
