"""What to write in place of a moved name."""

import ast

from tpumigrate.editing.editor import Editor
from tpumigrate.names import public_api
from tpumigrate.names.replacements import Replacement, extend, replacement_for
from tpumigrate.names.shims import has_shim
from tpumigrate.names.spelling import is_within, shim_for, short

_PRIVATE_KERAS = "tensorflow.python.keras"
_UNAVAILABLE = "tpu_support.unavailable:unavailable"


def replacement_of(file: Editor, name: str) -> Replacement:
    replacement = replacement_for(name, file.target)
    assert replacement
    if replacement.name.startswith(_PRIVATE_KERAS) and _means_v2_keras(file, replacement):
        return replacement._replace(to=f"tensorflow:{replacement.name.split('.', 2)[2]}")
    if file.version == "tf1" and (replacement.to or "").startswith("tensorflow:"):
        # In this file, a plain `tensorflow` becomes `compat.v1`.
        return replacement._replace(to=(replacement.to or "").replace(":", ".compat.v2:"))
    return replacement


def _means_v2_keras(file: Editor, replacement: Replacement) -> bool:
    """`tensorflow.python.keras.layers` held the `LSTM` and others of the version that was running.

    Its optimizers were TensorFlow 1's on both.
    """
    path = replacement.name.removeprefix("tensorflow.python.")
    return (
        file.version != "tf1"
        and replacement.to == f"tf:{path}"
        and not is_within(path, "keras.optimizers")
        and public_api.exists(f"tensorflow.{path}", file.target, v1=False)
    )


def destination(file: Editor, name: str, attributes: int = 0) -> str | None:
    """What replaces a name, less its last `attributes`. A module must keep all of its names."""
    replacement = replacement_of(file, name)
    if replacement.is_module and not replacement.whole:
        usable = has_shim(replacement.name, file.target)
        return f"tpu_support.{shim_for(replacement.name)}:" if usable else None
    parts = name.split(".")
    following = parts[len(parts) - replacement.attributes : len(parts) - attributes]
    return replacement.to and extend(replacement.to, following)


def placeholder(file: Editor, name: str, at: ast.AST) -> str:
    """Code for an object that can be imported and passed around, and raises when it is used."""
    in_string = any(isinstance(up, ast.JoinedStr) for up in file.module.ancestors(at))
    quote = "'" if in_string else '"'
    return f"{file.spell(_UNAVAILABLE, at)}({quote}{short(name)}{quote})"
