"""Runs `run()` of each module in a folder, with its `f` eager, as a graph and under XLA."""

import importlib
import json
import sys
from pathlib import Path

import tensorflow as tf

folder, *modes = sys.argv[1:]
sys.path.insert(0, folder)
results = {}
for path in sorted(Path(folder).glob("*.py")):
    module = importlib.import_module(path.stem)
    plain = module.f.python_function
    for mode in modes:
        module.f = plain if mode == "eager" else tf.function(plain, jit_compile=mode == "xla")
        try:
            outcome = [value.numpy().tolist() for value in tf.nest.flatten(module.run())]
        except Exception as error:
            outcome = str(error)
        results.setdefault(path.stem, {})[mode] = outcome
print(json.dumps(results))
