"""Put the module together, and format it."""

import ast
import math
import re
import subprocess
import sys
import textwrap
from typing import Any

import jinja2

from tpumigrate.keras_model.graph.interface import Interface
from tpumigrate.keras_model.graph.nodes import Node
from tpumigrate.keras_model.structure.model import Model
from tpumigrate.keras_model.translation.code import Construction, Member
from tpumigrate.keras_model.translation.recurrent_layers import OPS as RECURRENT
from tpumigrate.keras_model.translation.spelling import in_docstring, literal
from tpumigrate.keras_model.writing.checkpoint_names import checkpoint_names
from tpumigrate.keras_model.writing.methods import Methods
from tpumigrate.keras_model.writing.notes import About

_WIDTH = 88
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tpumigrate.templates", "keras_model"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_module(model: Model, interface: Interface, name: str, about: About) -> str:
    methods = Methods(model)
    whole = Member("model", Construction(model.call), parts=model.parts)
    saved = checkpoint_names(whole)
    tables = saved.tables and {methods.names.get(k, k): table for k, table in saved.tables.items()}
    variables: dict[str, Any] = {
        "package": name,
        "helpers": methods.constructors.helpers,
        "definitions": [methods.definition(each) for each in model.definitions],
        "model": methods.model_call(model, interface),
        "compute_loss": model.compute_loss and methods.compute_loss(model.compute_loss),
        "inputs": _inputs(interface),
        "is_mixed": model.is_mixed,
        "tables": tables,
        "listed": saved.listed,
        "has_long_names": any(
            len(f'        "{k}": {v},') > _WIDTH for k, v in saved.listed.items()
        ),
        "forget_bias": model.forget_bias,
        "has_averages": any(variable.averaged for variable in whole.variables),
    }
    network = _TEMPLATES.get_template("network.py.jinja").render(variables)
    cells = [kind for kind in RECURRENT if f"layers.{kind}(" in network]
    loader = _TEMPLATES.get_template("loader.py.jinja").render(variables, cells=cells)
    code = f"{network}\n\n{loader}"
    return _formatted(f'"""{_docstring(about)}\n"""\n\n{_imports(code)}\n\n{code}')


def _inputs(interface: Interface) -> str:
    # JAX cannot split a batch of unknown size, so such a model is built on one that it can.
    parts = math.lcm(*(node.rows.denominator for node in interface.model if node.rows))
    batch = f", batch_size={parts}" if parts > 1 else ""

    def declared(node: Node) -> str:
        dtype = "float32" if node.dtype == "bfloat16" else node.dtype
        if node.rows:
            return f"keras.Input({literal((node.shape or ())[1:])}{batch}, dtype={dtype!r})"
        return f"keras.Input(batch_shape={literal(node.shape)}, dtype={dtype!r})"

    read = {source for node in interface.model for source in node.inputs}
    read.update(interface.outputs.values())
    inputs = {key: declared(node) for key, node in interface.features.items() if node in read}
    if None in inputs:
        return inputs[None]
    if positions := [key for key in inputs if isinstance(key, int)]:
        items = (inputs.get(position, "keras.Input(())") for position in range(max(positions) + 1))
        return f"[{', '.join(items)}]"
    return f"{{{', '.join(f'{key!r}: {code}' for key, code in inputs.items())}}}"


def _docstring(about: About) -> str:
    def listed(items: Any) -> list[str]:
        wrap = textwrap.TextWrapper(_WIDTH, "- ", "  ", break_long_words=False)
        return [wrap.fill(in_docstring(item)) for item in items]

    lines = [f"{in_docstring(about.origin)}, as a Keras 3 model."]
    if about.optimization:
        lines += ["", "Give `compile` an optimizer. The original trained with:"]
        lines += listed(about.optimization)
    if about.differences:
        lines += ["", "Where it differs from the original:", *listed(about.differences)]
    return "\n".join(lines)


def _imports(code: str) -> str:
    parts = ("initializers", "layers", "ops", "regularizers")
    used = [part for part in parts if re.search(rf"(?<![\w.'\"]){part}\.", code)]
    standard = ["import warnings", *["from collections import Counter"] * ("Counter(" in code)]
    libraries = ["import keras", *["import numpy as np"] * ("np.concatenate" in code)]
    return "\n".join([*standard, "", *libraries, f"from keras import {', '.join(used)}"])


def _formatted(source: str) -> str:
    ast.parse(source)  # Its error would quote the line.
    ruff = (sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", "-")
    return subprocess.run(
        ruff, input=source.encode(), stdout=subprocess.PIPE, check=True
    ).stdout.decode()
