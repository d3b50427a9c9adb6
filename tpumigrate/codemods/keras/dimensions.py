"""Makes code that expects `Dimension` objects work with integers too."""

from __future__ import annotations

import ast
import re

from tpumigrate.analysis.keras_programs import KERAS_PROGRAMS
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.shapes import Shapes
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "dimension-value",
    "api",
    "Read a dimension with `tf.compat.dimension_value`, not `.value`.",
    "Indexing a shape gave a `Dimension` in TensorFlow 1, and gives an integer or `None` in 2. "
    "The replacement works with both. Where a name only suggests a dimension, "
    '`getattr(size, "value", size)` is right whatever it holds. `Dimension` methods get a '
    "`tf.Dimension` to work on. A comparison that an unknown size would now answer differently "
    "gets a note.",
    before="import tensorflow.compat.v1 as tf\n\nwidth = x.shape[-1].value\n",
    after="import tensorflow.compat.v1 as tf\n\nwidth = tf.compat.dimension_value(x.shape[-1])\n",
    errors=("'int' object has no attribute 'value'",),
    targets=("keras",),
)

_METHODS = ("assert_is_compatible_with", "is_compatible_with", "merge_with")
_SUGGESTS_A_SIZE = re.compile(
    r"(?<![a-z])(dim|dimension|size|depth|width|height|channels|length|len|units|steps)s?\d*(?![a-z])"
)


@RULE.on(ast.Module)
def rewrite_dimensions(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if module.path not in file.project.tensorflow_programs:
        return
    was_v1 = file.version == "tf1" or "tf.disable_v2_behavior" in module.calls
    shapes = Shapes(module)
    for node in module.nodes(ast.Attribute):
        if node.attr == "value" and isinstance(node.ctx, ast.Load):
            _rewrite_value(file, node, shapes, was_v1)
        elif node.attr in _METHODS and shapes.is_dimension(node.value):
            _make_dimension(file, node)
    if was_v1 and module.path in file.answer(KERAS_PROGRAMS).with_trainer:
        for comparison in module.nodes(ast.Compare):
            _check_comparison(file, comparison, shapes)


def _rewrite_value(file: Editor, node: ast.Attribute, shapes: Shapes, was_v1: bool) -> None:
    size, message = node.value, "A shape holds integers now, which have no `.value`."
    if shapes.is_dimension(size):
        if not _is_guarded(file.module, node) and file.fix(RULE, node, message):
            function = cst.parse_expression(file.spell("tf:compat.dimension_value", node))
            file.rewrite(node, lambda old: _in_place_of(old, function, _bare(old.value)))
    elif was_v1 and _may_be_a_size(file.module, size) and not _is_guarded(file.module, node):
        in_string = any(isinstance(up, ast.JoinedStr) for up in file.module.ancestors(node))
        if in_string:
            file.manual(RULE, node, f"{message} If this is a dimension, drop `.value`.")
        elif file.fix(RULE, node, f"{message} This may be a dimension."):
            file.rewrite(node, _value_or_itself)


def _value_or_itself(old: cst.Attribute) -> cst.Call:
    return _in_place_of(old, cst.Name("getattr"), old.value, cst.SimpleString('"value"'), old.value)


def _in_place_of(
    old: cst.Attribute, function: cst.BaseExpression, *arguments: cst.BaseExpression
) -> cst.Call:
    return cst.Call(function, [cst.Arg(value) for value in arguments], old.lpar, old.rpar)


def _bare(value: cst.BaseExpression) -> cst.BaseExpression:
    return value.with_changes(lpar=[], rpar=[])


def _make_dimension(file: Editor, method: ast.Attribute) -> None:
    if file.fix(RULE, method, f"An integer has no `{method.attr}`; a `Dimension` does."):
        dimension = cst.parse_expression(file.spell("tf:Dimension", method))
        file.rewrite(method.value, lambda size: cst.Call(dimension, [cst.Arg(size)]))


def _may_be_a_size(module: Module, node: ast.expr) -> bool:
    """A variable or attribute of the program's own, named like a size."""
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    root = node.value if isinstance(node, ast.Attribute) else node
    if not (_SUGGESTS_A_SIZE.search(name) and isinstance(root, ast.Name)) or module.name_of(node):
        return False
    made = (binding.value for binding in module.bindings(root) if root is node)
    return not any("DEFINE_" in ast.unparse(value) for value in made if value)


def _is_guarded(module: Module, node: ast.Attribute) -> bool:
    """Whether the code has already asked what kind of size it has."""
    size = ast.dump(node.value)
    tests = (up.test for up in module.ancestors(node) if isinstance(up, ast.If | ast.IfExp))
    return any(
        isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("isinstance", "hasattr")
        and [ast.dump(first) for first in call.args[:1]] == [size]
        for test in tests
        for call in ast.walk(test)
    )


def _check_comparison(file: Editor, comparison: ast.Compare, shapes: Shapes) -> None:
    sides = [comparison.left, *comparison.comparators]
    if isinstance(comparison.ops[0], ast.Eq) or not any(map(shapes.is_surely_dimension, sides)):
        return
    message = (
        "If this size is unknown, it is now `None`, and no longer a `Dimension` for which every "
        "comparison is false. Nothing changes for static shapes, as on a TPU."
    )
    file.note(RULE, comparison, message)
