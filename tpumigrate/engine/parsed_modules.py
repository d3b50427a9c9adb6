"""Keeps syntax trees from the analysis for the rules, as far as memory allows."""

from collections import defaultdict
from pathlib import Path

from tpumigrate.analysis.module import Module

_CHARACTERS_KEPT = 2_800_000  # a tree takes about forty times the size of its source


class ParsedModules:
    def __init__(self) -> None:
        self._kept: dict[Path, Module] = {}
        self._used: dict[Path, list[Module]] = defaultdict(list)
        """Freeing them node by node takes far longer than ending the process."""
        self._latest: Module | None = None
        self._room = _CHARACTERS_KEPT

    def keep(self, module: Module) -> None:
        self.discard(module.path)
        self._latest = module
        if len(module.text) <= self._room:
            self._kept[module.path] = module
            self._room -= len(module.text)

    def get(self, path: Path, text: str) -> Module:
        module = self._find(path, text) or Module(path, text)
        self.keep(module)
        return module

    def take(self, path: Path, text: str) -> Module:
        """For a caller that may change it, so it is not handed out again."""
        module = self._find(path, text) or Module(path, text)
        if self._kept.pop(path, None):
            self._used[path].append(module)
        self._latest = None
        return module

    def give_back(self, path: Path) -> None:
        """Hand the last one that was taken out again: its taker has left the tree as it was."""
        if self._used[path]:
            self._kept[path] = self._used[path].pop()

    def discard(self, path: Path) -> None:
        self._latest = None
        if module := self._kept.pop(path, None):
            self._room += len(module.text)

    def _find(self, path: Path, text: str) -> Module | None:
        module = self._kept.get(path, self._latest)
        return module if module and (module.path, module.text) == (path, text) else None
