"""Import the project from its copy however it is found, and patch packages as they load."""

from __future__ import annotations

import importlib.util
import os
import pkgutil
import sys
from typing import Any

from . import patching
from .config import config
from .guard_files import Guard
from .overlay import is_inside


class _PatchingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for install in patching.installers_for(name):
            install(sys.modules[name])
        patching.update_aliases()


class _Finder:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def _copy_of(self, path: str) -> str:
        return self._guard.map("read", path) if is_inside(path, config.root) else path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in later if hasattr(f, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec and spec.has_location and self._copy_of(spec.origin) != spec.origin:
            # An editable install of the project.
            spec = importlib.util.spec_from_file_location(name, self._copy_of(spec.origin))
        if spec and spec.loader and patching.installers_for(name):
            spec.loader = _PatchingLoader(spec.loader)
        return spec

    def path_hook(self, entry: str) -> Any:
        """Search the copy, with its new files, where sys.path names the real project."""
        copy = self._copy_of(entry)
        if copy == entry or not os.path.isdir(copy):
            raise ImportError(entry)
        return pkgutil.get_importer(copy)


def install(guard: Guard) -> None:
    finder = _Finder(guard)
    sys.meta_path.insert(0, finder)
    sys.path_hooks.insert(0, finder.path_hook)
    sys.path_importer_cache.clear()
