"""Write tpumigrate/data/keras_paths.json from real releases of Keras.

    python scripts/keras_paths_table.py KERAS_2_2_PYTHON TF_2_15_PYTHON TF_2_22_PYTHON

The first Python has TensorFlow 1.15 and keras==2.2.4. "modules" lists its modules that Keras 2.15
or tf-keras cannot import. "names" has each class and function that one of them lacks, with the
place where both have it, or null.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent.parent / "tpumigrate" / "data" / "keras_paths.json"
V1 = "tensorflow.compat.v1.keras."
UNIMPORTABLE = ("cntk_backend", "theano_backend", "legacy.models")


def old_names() -> dict[str, Any]:
    """Every module, and for each class or function all the names that it has."""
    keras = importlib.import_module("keras")
    modules = ["keras", *(found.name for found in pkgutil.walk_packages(keras.__path__, "keras."))]
    modules = [name for name in modules if not name.endswith(UNIMPORTABLE)]
    spellings: dict[int, list[str]] = {}
    for module in modules:
        for member, value in vars(importlib.import_module(module)).items():
            is_code = inspect.isclass(value) or inspect.isfunction(value)
            if is_code and value.__module__.startswith("keras") and not member.startswith("_"):
                spellings.setdefault(id(value), []).append(f"{module}.{member}")
    return {"modules": modules, "objects": list(spellings.values())}


def existing(package: str, names: list[str]) -> list[str]:
    """Those that `from module import member` finds, with `package` in the place of `keras`."""

    def exists(name: str) -> bool:
        module, _, member = name.rpartition(".")
        if module.startswith(V1):
            keras = importlib.import_module("tensorflow").compat.v1.keras
            return hasattr(getattr(keras, module[len(V1) :]), member)
        try:
            return hasattr(importlib.import_module(package + module[len("keras") :]), member)
        except ImportError:
            return False

    return list(filter(exists, names))


def candidates(spellings: list[str]) -> list[str]:
    """Where an object may be now, best first. Its own name goes before an alias."""
    found = sorted(spellings, key=lambda name: (name.count("."), name))
    for name in list(found):
        _, *path, member = name.split(".")
        if path[:1] in (["backend"], ["layers"]):
            found.append(f"{V1}{path[0]}.{member}")
        elif path[:1] in (["utils"], ["preprocessing"]):
            found.append(f"keras.utils.{member}")
    return found


def ask(python: str, *arguments: str, given: Any = None) -> Any:
    legacy = {"TF_USE_LEGACY_KERAS": "1"} if "tf_keras" in arguments else {}
    command, environment = [python, __file__, *arguments], {**os.environ, **legacy}
    output = subprocess.check_output(command, input=json.dumps(given), text=True, env=environment)
    return json.loads(output.splitlines()[-1])


def main(old_python: str, estimator_python: str, keras_python: str) -> None:
    old = ask(old_python, "--old")
    asked = [name for spellings in old["objects"] for name in candidates(spellings)]
    asked += [f"{module}.__name__" for module in old["modules"]]
    kept = set(ask(estimator_python, "--existing", "keras", given=asked))
    kept &= set(ask(keras_python, "--existing", "tf_keras", given=asked))
    names = {}
    for spellings in old["objects"]:
        places = [name for name in candidates(spellings) if name in kept]
        for name in set(spellings) - kept:
            alike = [p for p in places if p.rpartition(".")[2] == name.rpartition(".")[2]]
            names[name] = next(iter(alike + places), None)
    table = {
        "format": 1,
        "modules": sorted(name for name in old["modules"] if f"{name}.__name__" not in kept),
        "names": dict(sorted(names.items())),
    }
    TABLE.write_text(json.dumps(table, indent=0) + "\n")


if __name__ == "__main__":
    if sys.argv[1] == "--old":
        print(json.dumps(old_names()))
    elif sys.argv[1] == "--existing":
        print(json.dumps(existing(sys.argv[2], json.load(sys.stdin))))
    else:
        main(*sys.argv[1:])
