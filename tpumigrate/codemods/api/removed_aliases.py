"""Aliases that NumPy and the standard library have dropped since TensorFlow 1's day."""

import ast

from tpumigrate.analysis.feature_checks import is_fallback, is_feature_checked
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

NUMPY = Rule(
    "numpy-alias",
    "api",
    "Replace NumPy's removed aliases, such as `np.int` and `np.float`.",
    "They were the built-in types under another name, and left in NumPy 1.24. On the keras "
    "target, the aliases that left in NumPy 2 are replaced too. Only files that run in one "
    "program with TensorFlow are changed.",
    before="import numpy as np\nimport tensorflow as tf\n\nmask = np.ones(3, np.float)\n",
    after="import numpy as np\nimport tensorflow as tf\n\nmask = np.ones(3, float)\n",
    errors=("module 'numpy' has no attribute",),
    only_respells=True,
)
COLLECTIONS = Rule(
    "collections-abc",
    "api",
    "Take `Mapping`, `Iterable` and their kin from `collections.abc`.",
    "Python 3.10 removed them from `collections`.",
    before="import collections\nimport tensorflow as tf\n\nkind = collections.Mapping\n",
    after="import tensorflow as tf\nfrom collections import abc\n\nkind = abc.Mapping\n",
    errors=("module 'collections' has no attribute",),
    only_respells=True,
)

_BUILTINS = {name: name for name in ("bool", "int", "float", "complex", "object", "str")}
_BUILTINS |= {"long": "int", "unicode": "str"}
_LEFT_IN_NUMPY_2 = {
    "float_": "float64", "complex_": "complex128", "string_": "bytes_", "unicode_": "str_",
    "Inf": "inf", "Infinity": "inf", "infty": "inf", "PINF": "inf", "NaN": "nan", "NAN": "nan",
    "product": "prod", "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any",
    "round_": "round", "bool8": "bool_",
}  # fmt: skip
_ABSTRACT_CLASSES = {
    "AsyncGenerator", "AsyncIterable", "AsyncIterator", "Awaitable", "ByteString", "Callable",
    "Collection", "Container", "Coroutine", "Generator", "Hashable", "ItemsView", "Iterable",
    "Iterator", "KeysView", "Mapping", "MappingView", "MutableMapping", "MutableSequence",
    "MutableSet", "Reversible", "Sequence", "Set", "Sized", "ValuesView",
}  # fmt: skip
ALIASES = {
    *(f"numpy.{name}" for name in (*_BUILTINS, *_LEFT_IN_NUMPY_2)),
    *(f"collections.{name}" for name in _ABSTRACT_CLASSES),
}
"""The names that these two rules answer for."""


def _members_used(file: Editor, package: str) -> list[ast.Attribute]:
    module = file.module
    if module.path not in file.project.tensorflow_programs:
        return []
    aliases = (alias for alias in module.nodes(ast.alias) if alias.name == package)
    return [
        nodes[1]
        for identifier in {alias.asname or package for alias in aliases}
        for root, nodes, _ in module.chains(identifier)
        if len(nodes) > 1 and module.name_of(root) == package
        if isinstance(nodes[1], ast.Attribute) and isinstance(nodes[1].ctx, ast.Load)
    ]


@NUMPY.on(ast.Module)
def replace_numpy_aliases(file: Editor, _root: ast.Module) -> None:
    for node in _members_used(file, "numpy"):
        if builtin := _BUILTINS.get(node.attr):
            if not file.fix(NUMPY, node, f"`numpy.{node.attr}` is now `{builtin}`."):
                continue
            shadowed = file.module.lookup(builtin, node)
            file.replace(node, file.spell(f"builtins:{builtin}", node) if shadowed else builtin)
            file.imports.release(node.value)
        elif file.target == "keras" and (new := _LEFT_IN_NUMPY_2.get(node.attr)):
            if file.fix(NUMPY, node, f"`numpy.{node.attr}` is now `numpy.{new}`."):
                file.replace(node, f"{file.source(node.value)}.{new}")


@COLLECTIONS.on(ast.Module)
def replace_abstract_classes(file: Editor, _root: ast.Module) -> None:
    for node in _members_used(file, "collections"):
        if node.attr in _ABSTRACT_CLASSES and not is_feature_checked(file.module, node):
            if file.fix(COLLECTIONS, node, f"`{node.attr}` is now in `collections.abc`."):
                file.replace(node, file.spell(f"collections.abc:{node.attr}", node))
                file.imports.release(node.value)


@NUMPY.on(ast.ImportFrom)
@COLLECTIONS.on(ast.ImportFrom)
def replace_imported_alias(file: Editor, statement: ast.ImportFrom) -> None:
    module = file.module
    if statement.level or module.path not in file.project.tensorflow_programs:
        return
    for alias in statement.names:
        if statement.module == "collections" and alias.name in _ABSTRACT_CLASSES:
            rule, to = COLLECTIONS, f"collections.abc:{alias.name}"
        elif statement.module == "numpy" and alias.name in _BUILTINS:
            rule, to = NUMPY, f"builtins:{_BUILTINS[alias.name]}"
        elif statement.module == "numpy" and alias.name in _LEFT_IN_NUMPY_2:
            if file.target != "keras":
                continue
            rule, to = NUMPY, f"numpy:{_LEFT_IN_NUMPY_2[alias.name]}"
        else:
            continue
        if is_feature_checked(module, alias) or is_fallback(module, alias, of_anything=True):
            continue
        if file.fix(rule, alias, f"`{alias.name}` is now `{to.replace(':', '.')}`."):
            file.imports.rebind(module.binding_of(alias), to)
