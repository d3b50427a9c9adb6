"""Run one family of cases and write what each returned, as JSON.

    PYTHON observe.py FAMILY OUTPUT

A case is a function `case_*(contrib)`, run in a graph of its own. On TensorFlow 1.15 `contrib` is
the real thing. Elsewhere each name is looked up in tpumigrate's table, so that a case tests the
table's entry and the replacement together.
"""

import functools
import importlib
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path

ROOT = Path(__file__).parents[4]
ON_KERAS = importlib.util.find_spec("tensorflow_estimator") is None
if ON_KERAS:
    os.environ["TF_USE_LEGACY_KERAS"] = "1"

import numpy as np  # noqa: E402
import tensorflow.compat.v1 as tf  # noqa: E402


def load(place):
    module, _, path = place.partition(":")
    module = "tensorflow.compat.v1" if module == "tf" else module
    module = module.replace("tpu_support.", "tpumigrate.templates.support.")
    return functools.reduce(getattr, filter(None, path.split(".")), importlib.import_module(module))


def entry_for_target(entry):
    return entry.get("keras", entry) if ON_KERAS else entry


class Replaced:
    """A contrib module whose attributes are the table's replacements."""

    def __init__(self, table, name):
        self._table, self._name = table, name

    def __getattr__(self, attribute):
        name = f"{self._name}.{attribute}"
        entry = entry_for_target(self._table[name])
        for module in entry.get("needs", []):
            load(f"tpu_support.{module}:")
        if entry.get("module") and not entry.get("whole"):
            return Replaced(self._table, name)
        return load(entry["to"])


def plain(value):
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.7g}")
    return value.decode("latin-1") if isinstance(value, bytes) else value


def main(family, output):
    tf.logging.set_verbosity(tf.logging.ERROR)
    if tf.__version__.startswith("1."):
        contrib = importlib.import_module("tensorflow.contrib")
        importlib.import_module("tensorflow.contrib.slim.nets")
    else:
        table = json.loads((ROOT / "tpumigrate" / "data" / "contrib.json").read_text())
        contrib = Replaced(table, "tensorflow.contrib")
        if not ON_KERAS:
            tf.disable_v2_behavior()
    cases = importlib.import_module(f"{family}_cases")
    if getattr(cases, "EAGER", False):
        tf.enable_eager_execution()
    results = {}
    for name, case in list(vars(cases).items()):
        if name.startswith("case_"):
            try:
                with (
                    tf.name_scope("") if getattr(cases, "EAGER", False) else tf.Graph().as_default()
                ):
                    results[name[len("case_") :]] = plain(case(contrib))
            except Exception:
                results[name[len("case_") :]] = {"crashed": traceback.format_exc()}
    lines = (f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items())
    Path(output).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
