"""Turns `contrib.data`'s batch-and-drop transformations into `Dataset` methods."""

from __future__ import annotations

import ast

from tpumigrate.analysis.feature_checks import is_feature_checked
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing import cst
from tpumigrate.editing.calls import append_keyword
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "contrib-data-batch",
    "api",
    "Replace `batch_and_drop_remainder` with `batch(..., drop_remainder=True)`.",
    "The same holds for the padded form. A transformation that is stored or passed on, instead of "
    "applied at once, becomes a lambda if its arguments are constants. Otherwise `contrib-data` "
    "takes it from `tpu_support`.",
    before="import tensorflow as tf\n\nrows = tf.data.Dataset.range(7)\n"
    "rows = rows.apply(tf.contrib.data.batch_and_drop_remainder(3))\n",
    after="import tensorflow as tf\n\nrows = tf.data.Dataset.range(7)\n"
    "rows = rows.batch(3, drop_remainder=True)\n",
)

_METHODS = {"batch_and_drop_remainder": "batch", "padded_batch_and_drop_remainder": "padded_batch"}


@RULE.on(ast.Module)
def use_dataset_method(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if not any(name.endswith("_drop_remainder") for name in module.referenced_names):
        return
    for use in module.references:
        method = _METHODS.get(use.name.rpartition(".")[2])
        call = module.parents[use.nodes[-1]]
        if not (method and use.certain and use.name.startswith("tensorflow.contrib.data.")):
            continue
        if not isinstance(call, ast.Call) or call.func is not use.nodes[-1]:
            continue
        if not (unpacks_arguments(call) or is_feature_checked(module, call)):
            _rewrite(file, call, method)


def _rewrite(file: Editor, call: ast.Call, method: str) -> None:
    parent = file.module.parents[call]
    outer = file.module.parents[parent] if isinstance(parent, ast.keyword) else parent
    message = f"This is now `Dataset.{method}(..., drop_remainder=True)`."
    if (
        isinstance(outer, ast.Call)
        and getattr(outer.func, "attr", None) == "apply"
        and argument(outer, 0, "transformation_func") is call
    ):
        if file.fix(RULE, call, message):
            file.claim(call.func)
            file.rewrite(outer, lambda node: _as_method(node, method))
    elif isinstance(parent, ast.Assign) and _has_constant_arguments(call):
        if file.fix(RULE, call, message):
            file.replace(call.func, f"lambda dataset: dataset.{method}")
            file.rewrite(call, _with_remainder_dropped)


def _has_constant_arguments(call: ast.Call) -> bool:
    """A lambda reads variables when it is called, which may be after they have changed."""
    values = [*call.args, *(keyword.value for keyword in call.keywords)]
    return not any(isinstance(node, ast.Name) for value in values for node in ast.walk(value))


def _with_remainder_dropped(function: cst.Lambda) -> cst.Lambda:
    body = cst.ensure_type(function.body, cst.Call)
    return function.with_changes(body=append_keyword(body, "drop_remainder", "True"))


def _as_method(apply: cst.Call, method: str) -> cst.Call:
    passed = apply.args[0]
    inner = append_keyword(cst.ensure_type(passed.value, cst.Call), "drop_remainder", "True")
    call = apply.with_changes(func=apply.func.with_changes(attr=cst.Name(method)))
    if isinstance(inner.whitespace_before_args, cst.ParenthesizedWhitespace):
        return call.with_changes(
            args=inner.args, whitespace_before_args=inner.whitespace_before_args
        )
    last = inner.args[-1].with_changes(
        comma=passed.comma, whitespace_after_arg=passed.whitespace_after_arg
    )
    return call.with_changes(args=[*inner.args[:-1], last])
