"""libcst, imported on first use. That takes a third of a second, and many runs never need it.

Modules that name its types in annotations need `from __future__ import annotations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from libcst import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):  # as tools ask of every loaded module
            raise AttributeError(name)
        return getattr(import_module("libcst"), name)
