"""The names under which Keras logs a metric."""

import ast
import re

from tpumigrate.analysis.keras_era import runs_as_tf1
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import sole_value
from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

_EXAMPLE = "import tensorflow as tf\n\ntf.set_random_seed(1)\n"
_EXAMPLE += 'model.compile("sgd", "mse", metrics=["{}"])\nprint(model.fit(x, y).history["acc"])\n'

RULE = Rule(
    "keras-metric-name",
    "api",
    'Keep `history["acc"]` and `monitor="val_acc"` working.',
    'TensorFlow 1 logged the metric `"accuracy"` as `acc`, and `"mae"` as `mean_absolute_error`. '
    "With TensorFlow 2's behaviour a metric keeps the name that `compile` was given, so reading "
    "the old one fails, and a callback that monitors it does nothing. If a file reads the old "
    "name, its `compile` is given that name. A read in a file that compiles no such metric is "
    "reported. The estimator target keeps TensorFlow 1's behaviour, and so its names.",
    before=_EXAMPLE.format("accuracy"),
    after=_EXAMPLE.format("acc"),
    errors=("KeyError: 'acc'", "KeyError: 'val_acc'"),
    targets=("keras",),
)

_LOGGED_AS = {
    "accuracy": "acc",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "mse": "mean_squared_error",
    "msle": "mean_squared_logarithmic_error",
}


@RULE.on(ast.Module)
def keep_logged_names(file: Editor, _root: ast.Module) -> None:
    module = file.module
    trains = "compile" in module.method_calls or "fit" in module.method_calls
    if not (trains or "keras" in module.text or ".history" in module.text):
        return
    if not runs_as_tf1(file.project, file.versions, module.path):
        return
    metrics = _compiled_metrics(module)
    for given, logged in _LOGGED_AS.items():
        reads = _reads(module, logged) if logged in module.text else []
        literals = [metric for metric in metrics if metric.value == given]
        problem = f"The metric `{given}` is no longer logged as `{logged}`."
        if reads and literals and not _reads(module, given):
            for literal in literals:
                if file.fix(RULE, literal, f"{problem} This file reads that name."):
                    file.replace(literal, file.source(literal).replace(given, logged))
        elif literals or not any(metric.value == logged for metric in metrics):
            for read in reads:
                file.manual(RULE, read, f"{problem} Have `compile` ask for `{logged}`.")


def _compiled_metrics(module: Module) -> list[ast.Constant]:
    lists = (argument(call, 2, "metrics") for call in module.method_calls.get("compile", ()))
    parts = (part for metrics in lists if metrics for part in ast.walk(sole_value(module, metrics)))
    return [
        part
        for part in dict.fromkeys(parts)
        if isinstance(part, ast.Constant) and isinstance(module.parents[part], ast.List)
    ]


def _reads(module: Module, name: str) -> list[ast.Constant]:
    """The strings that ask Keras's logs for this metric, or for its `val_` twin."""
    in_path = re.compile(rf"\{{(val_)?{name}[:}}]")
    return [
        node
        for node in module.nodes(ast.Constant)
        if isinstance(node.value, str)
        if (node.value.removeprefix("val_") == name and _is_key_of_logs(module, node))
        or (in_path.search(node.value) and "ModelCheckpoint" in module.text)
    ]


def _is_key_of_logs(module: Module, key: ast.Constant) -> bool:
    match module.parents[key]:
        case ast.keyword(arg="monitor"):
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name == "EarlyStopping":
            return True
        case ast.Subscript(logs, ctx=ast.Load()) | ast.Call(ast.Attribute(logs, "get")):
            is_history = getattr(sole_value(module, logs), "attr", "") == "history"
            function = getattr(module.function_of(key), "name", "")
            return is_history or (getattr(logs, "id", "") == "logs" and function.startswith("on_"))
    return False
