"""`Sequential.predict_classes` and `predict_proba`, which left in TensorFlow 2.6."""

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.receivers import defines, is_always
from tpumigrate.analysis.syntax import integer, sole_value
from tpumigrate.analysis.tree import argument, position
from tpumigrate.codemods.api.library_uses import is_exposed, rename_attribute
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

_EXAMPLE = "import tensorflow as tf\n\nmodel = tf.keras.Sequential([tf.keras.layers.Dense(3)])\n"

RULE = Rule(
    "keras-predict",
    "api",
    "Replace `predict_classes` and `predict_proba`.",
    "`Sequential` lost both in TensorFlow 2.6. `predict_proba` was `predict`. `predict_classes` "
    "took the largest output, or compared a single output with 0.5, so it is replaced where the "
    "code shows the size of the last layer, and is otherwise reported. scikit-learn has a "
    "`predict_proba` too, so that one is left alone unless the object is a Keras model.",
    before=f"{_EXAMPLE}labels = model.predict_classes(x)\n",
    after=f"{_EXAMPLE}labels = model.predict(x).argmax(axis=-1)\n",
    errors=("object has no attribute 'predict_classes'", "object has no attribute 'predict_proba'"),
)

_MODELS = ("Sequential", "load_model")
_KEEP_THE_SIZE = ("Activation", "BatchNormalization", "Dropout", "Softmax")


@RULE.on_method("predict_classes", "predict_proba")
def use_predict(file: Editor, call: ast.Call) -> None:
    module, function = file.module, call.func
    assert isinstance(function, ast.Attribute)
    if defines(file.project, module, function.attr) or not is_exposed(file, call):
        return
    problem = f"Keras models have no `{function.attr}` since TensorFlow 2.6."
    if function.attr == "predict_proba":
        if is_always(module, function.value, lambda value: _keras_maker(module, value) in _MODELS):
            if file.fix(RULE, call, f"{problem} It was `predict`."):
                rename_attribute(file, function, "predict")
    elif not (outputs := _output_size(module, function.value)):
        advice = 'Use `predict(x).argmax(axis=-1)`, or `(predict(x) > 0.5).astype("int32")`'
        file.manual(RULE, call, f"{problem} {advice} if the last layer has one unit.")
    elif file.fix(RULE, call, f"{problem} This is what it did for a last layer of size {outputs}."):
        start, end = file.splice.span(call)
        rename_attribute(file, function, "predict")
        if outputs == 1:
            file.splice.put(start, start, "(")
        file.splice.put(end, end, ' > 0.5).astype("int32")' if outputs == 1 else ".argmax(axis=-1)")


def _keras_maker(module: Module, node: ast.AST | None) -> str:
    """`Dense` for a call of Keras's `Dense`, however it was imported."""
    name = (module.name_of(node.func) or "") if isinstance(node, ast.Call) else ""
    return name.rpartition(".")[2] if "keras." in name else ""


def _output_size(module: Module, model: ast.expr) -> int | None:
    """The units of the last layer, if that is a `Dense` one."""
    layers = (sole_value(module, layer) for layer in reversed(_layers(module, model)))
    last = next((one for one in layers if _keras_maker(module, one) not in _KEEP_THE_SIZE), None)
    if not isinstance(last, ast.Call) or _keras_maker(module, last) != "Dense":
        return None
    units = argument(last, 0, "units")
    return integer(units and sole_value(module, units))


def _layers(module: Module, model: ast.expr) -> list[ast.expr]:
    """The last layers of a `Sequential`, as far as they are certain."""
    made = sole_value(module, model)
    if not isinstance(made, ast.Call) or _keras_maker(module, made) != "Sequential":
        return []
    given = argument(made, 0, "layers")
    layers = list(given.elts) if isinstance(given, ast.List) else []
    block = module.block_of(module.statement_of(made))
    uses = module.uses(module.bindings(model)[0]) if isinstance(model, ast.Name) else []
    for use in sorted(uses, key=position):
        method = getattr(module.parents[use], "attr", None)
        if method in (None, "pop") or (method == "add" and position(use) > position(model)):
            return []  # other code may change the model
        if method == "add":
            match statement := module.statement_of(use):
                case ast.Expr(ast.Call(args=[layer])) if statement in block:
                    layers.append(layer)
                case _:
                    layers = []
    return layers
