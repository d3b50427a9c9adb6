"""Takes TensorFlow 1 code's names from `tensorflow.compat.v1`."""

import ast

from tpumigrate.analysis.feature_checks import is_fallback
from tpumigrate.analysis.scopes import Binding
from tpumigrate.codemods.rule import Rule, Stage
from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.replacements import replacement_for
from tpumigrate.names.spelling import V1, compat_version, is_within

RULE = Rule(
    "compat-v1",
    "api",
    "Import `tensorflow.compat.v1` in TensorFlow 1 code.",
    "Many names are gone from TensorFlow 2's top level, and others changed their meaning: "
    "`tf.nn.dropout(x, 0.1)` kept a tenth, and now drops a tenth. One changed import restores "
    "them all. Code that is already TensorFlow 2 is left alone.",
    before="import tensorflow as tf\n\nx = tf.placeholder(tf.float32)\n",
    after="import tensorflow.compat.v1 as tf\n\nx = tf.placeholder(tf.float32)\n",
    errors=("module 'tensorflow' has no attribute",),
    stage=Stage.IMPORTS,
    only_respells=True,
)


@RULE.on(ast.Module)
def import_from_compat_v1(file: Editor, _root: ast.Module) -> None:
    if not file.has_tf1_names:
        return
    module = file.module
    for identifier in module.tensorflow_roots:
        for binding in module.all_bindings(identifier):
            name = binding.imported
            if not name or not is_within(name, "tensorflow") or compat_version(name):
                continue
            if is_fallback(module, binding.node) or replacement_for(name, file.target):
                continue
            if name == "tensorflow":
                _switch_top(file, binding)
            elif _differs(file, binding, name):
                _switch_member(file, binding, name)


def _switch_top(file: Editor, binding: Binding) -> None:
    aliases = [other.node for other in file.module.all_bindings(binding.name)]
    if not any(isinstance(a, ast.alias) and not a.asname and "." in a.name for a in aliases):
        if file.fix(RULE, binding.node, f"`{binding.name}` is now `{V1}`."):
            file.imports.rebind(binding, "tf:")
        return
    # `import tensorflow.x.y` binds `tensorflow` itself, which therefore cannot be switched.
    for use in file.module.references:
        root = use.nodes[0]
        if use.bindings[:1] == [binding] and _is_v1_name(file, use.name):
            if file.fix(RULE, root, f"This name is now taken from `{V1}`."):
                file.splice.replace(root, V1)


def _is_v1_name(file: Editor, name: str) -> bool:
    return (
        public_api.is_public(name)
        and not (compat_version(name) or replacement_for(name, file.target))
        and public_api.exists(name, file.target, v1=True)
        and not public_api.is_same_in_both(name)
    )


def _differs(file: Editor, binding: Binding, name: str) -> bool:
    if not _is_v1_name(file, name.removesuffix(".*")) and name != "tensorflow.*":
        return False
    uses = [use.name for use in file.module.references if binding in use.bindings]
    shared = binding.name in file.project.reexports_in_use.get(file.module.path, ())
    exists = public_api.exists(name, file.target, v1=False)
    return shared or not exists or any(_is_v1_name(file, use) for use in uses)


def _switch_member(file: Editor, binding: Binding, name: str) -> None:
    inside = name.removeprefix("tensorflow.")
    to = public_api.as_import(f"tf:{inside}", file.target)
    if to.startswith("tf:") and binding.name == "*":
        file.manual(RULE, binding.node, f"Import what you use by name, from `{V1}`.", todo=True)
        return
    if file.fix(RULE, binding.node, f"`{name}` is now `{V1}.{inside}`."):
        file.imports.rebind(binding, to)
