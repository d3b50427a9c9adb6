"""Names and values as Python source."""

import itertools
import keyword
import math
import re
from collections.abc import Container
from typing import Any

from tpumigrate.keras_model.translation.code import Source

_MODULE_NAMES = """Counter Model POLICY SCOPES build cell_weights checkpoint_parts initializers
    keras np layers load_checkpoint ops regularizers reverse_sequence warnings"""
_IN_METHODS = "self training layer kwargs range sum float super l cores strategy"
RESERVED_VARIABLES = frozenset({*keyword.kwlist, *_MODULE_NAMES.split(), *_IN_METHODS.split()})
# Those of keras.Model and keras.Layer.
_KERAS_ATTRIBUTES = """activity_regularizer add_loss add_variable add_weight autocast built call
    compile compiled compute_dtype compute_loss compute_mask dtype dtype_policy evaluate export fit
    history input input_dtype input_spec inputs loss losses metrics name optimizer output outputs
    path predict quantize save summary trainable variable_dtype variables weights"""
RESERVED_ATTRIBUTES = RESERVED_VARIABLES | {*_KERAS_ATTRIBUTES.split()}


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    name = re.sub(r"[^a-z0-9]+", "_", words).strip("_") or "x"
    return f"x_{name}" if name[0].isdigit() else name


def class_name(name: str) -> str:
    words = re.split(r"[^A-Za-z0-9]+", name)
    joined = "".join(word[:1].upper() + word[1:] for word in words)
    return joined if joined[:1].isalpha() else f"Block{joined}"


def fresh(name: str, taken: Container[str], separator: str = "_") -> str:
    numbered = (f"{name}{separator}{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def literal(value: Any) -> str:
    if isinstance(value, Source):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)


def in_docstring(text: str) -> str:
    """The user's text, such that it stays text."""
    printable = "".join(each if each.isprintable() else " " for each in text)
    return printable.replace("\\", "\\\\").replace('"', "'")
