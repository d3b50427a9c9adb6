"""What this project needs from TensorFlow 1 that TensorFlow 2 lacks.

Written here by tpumigrate, and yours to keep: nothing in it depends on that tool. A later run of
the tool renews the files that you have not edited.

One program may import this folder under several names, such as `tpu_support` and
`project.tpu_support`. The first name loads it and the others become aliases, so that each class
exists only once.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType


class _AliasImporter(Loader):
    """Makes `import alias.x` return the module `package.x`."""

    def __init__(self, alias: str, package: str) -> None:
        self._alias, self._package = alias, package

    def _real_name(self, name: str) -> str:
        return self._package + name[len(self._alias) :]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith(f"{self._alias}.") and importlib.util.find_spec(self._real_name(name)):
            return ModuleSpec(name, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._real_name(module.__name__))


def _first_loaded() -> ModuleType:
    """The module that was first loaded from this folder, which may be this one."""
    for name, module in sys.modules.copy().items():
        if name.endswith("support") and getattr(module, "__dict__", {}).get("_FOLDER") == _FOLDER:
            if module.__name__ != __name__:
                return module
    return sys.modules[__name__]


_FOLDER = os.path.dirname(os.path.realpath(__file__))
_package = _first_loaded()
if _package.__name__ != __name__:
    sys.meta_path.insert(0, _AliasImporter(__name__, _package.__name__))
    sys.modules[__name__] = _package
