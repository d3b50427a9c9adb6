"""Keeps the names by which a checkpoint finds the variables of Keras's recurrent layers."""

import ast

from tpumigrate.analysis.tree import argument
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import api_name

RULE = Rule(
    "keras-rnn-names",
    "api",
    "Keep the variable names of Keras's recurrent layers.",
    "TensorFlow 2 calls `lstm/kernel` `lstm/lstm_cell/kernel`, so a Saver or an Estimator would "
    "not load the checkpoint. A module of `tpu_support` restores the old names when it is "
    "imported. The fix is unsafe in a file that already runs on TensorFlow 2, whose checkpoints "
    "may have the new names. A file that trains with Keras's `fit` is left alone, since Keras "
    "does not load weights by these names. Two cases that the module does not cover get a note: "
    "a layer inside a cell of your own, and a lone cell in a file that has a layer of its kind.",
    before="import tensorflow as tf\n\nstate = tf.keras.layers.LSTM(8)(tf.placeholder('float'))\n",
    after="import tensorflow as tf\n"
    "from tpu_support import keras_rnn_names  # noqa: F401 (imported for its effect)\n\n"
    "state = tf.keras.layers.LSTM(8)(tf.placeholder('float'))\n",
    errors=("lstm_cell/bias not found in checkpoint", "gru_cell/bias not found in checkpoint"),
)

_SUPPORT_MODULE = "tpu_support.keras_rnn_names"
_WITH_OWN_CELL = {f"tf.keras.layers.{name}" for name in ("GRU", "LSTM", "SimpleRNN")}
_GIVEN_CELLS = {"tf.keras.layers.RNN", "tf.keras.layers.StackedRNNCells"}
_LAYERS = _WITH_OWN_CELL | _GIVEN_CELLS
_KERAS_TRAINING = {"fit", "fit_generator", "train_on_batch", "load_weights"}
_LOADS_BY_NAME = ("Saver", "stimator", "Trainer", "init_from_checkpoint")


def _may_load_by_name(file: Editor) -> bool:
    """Whether these layers may be restored by name from a checkpoint of TensorFlow 1."""
    module = file.module
    return file.version == "tf1" and (
        _KERAS_TRAINING.isdisjoint(module.method_calls)
        or any(word in module.text for word in _LOADS_BY_NAME)
    )


@RULE.on(ast.Module)
def keep_old_names(file: Editor, _tree: ast.Module) -> None:
    module = file.module
    if not file.is_first_pass or _LAYERS.isdisjoint(map(api_name, module.referenced_names)):
        return
    if file.imports.has(_SUPPORT_MODULE) or not _may_load_by_name(file):
        return
    layers = set()
    # Not only calls: a layer's class is also subclassed, looked up in a table or given to partial.
    for reference in module.references:
        layer, use = api_name(reference.name), reference.nodes[-1]
        if layer in _LAYERS:
            layers.add(layer)
            _import_old_names(file, use)
            _note_layer_in_cell(file, use)
    for layer in sorted(layers & _WITH_OWN_CELL):
        for call in module.calls.get(f"{layer}Cell", ()):
            _note_lone_cell(file, call)


def _import_old_names(file: Editor, use: ast.expr) -> None:
    evidence = file.project.facts[file.module.path].evidence
    may_have_run_on_tf2 = "v1" in evidence.imports_compat and not evidence.contrib
    message = (
        "TensorFlow 2 adds the cell's name to this layer's variables. "
        f"`{_SUPPORT_MODULE}` keeps the names that checkpoints from 1.15 have."
    )
    risk = "checkpoints that were written on TensorFlow 2 would no longer load"
    if file.fix(RULE, use, message, unsafe=risk if may_have_run_on_tf2 else None):
        file.imports.require(_SUPPORT_MODULE, use)


def _note_layer_in_cell(file: Editor, use: ast.expr) -> None:
    for owner in file.module.ancestors(use):
        if isinstance(owner, ast.ClassDef) and any(
            file.source(base).endswith("Cell") for base in owner.bases
        ):
            file.note(
                RULE,
                use,
                f"Inside the cell `{owner.name}`, this layer's variables may still get other "
                "names than on 1.15. Compare them with `tf.train.list_variables(checkpoint)`.",
            )


def _note_lone_cell(file: Editor, call: ast.Call) -> None:
    module = file.module
    is_given_to_layer = any(
        isinstance(outer, ast.Call) and module.api_name(outer.func) in _GIVEN_CELLS
        for outer in module.ancestors(call)
    )
    if not (is_given_to_layer or argument(call, None, "name")):
        file.note(
            RULE,
            call,
            "1.15 counted the cells inside recurrent layers when it numbered default names, as in "
            "`lstm_cell_1`, and TensorFlow 2 does not. If such a layer is made before this cell, "
            "pass the name that the checkpoint has as `name`.",
        )


@RULE.on_call("tf.keras.layers.ConvLSTM2D")
def report_default_name(file: Editor, call: ast.Call) -> None:
    if not argument(call, None, "name") and _may_load_by_name(file):
        file.manual(
            RULE,
            call,
            "This layer's default name was `conv_lst_m2d`, and is now `conv_lstm2d`. To load a "
            "checkpoint from 1.15, pass the old one as `name`, then `conv_lst_m2d_1` and so on.",
        )
