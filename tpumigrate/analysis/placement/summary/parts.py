"""Parses the parts of one file and translates them into `nodes`, each when it is first needed."""

from functools import cached_property
from pathlib import Path

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.summary.excerpt import Excerpt
from tpumigrate.analysis.placement.summary.nodes import Scope
from tpumigrate.analysis.placement.summary.splitting import OUTLINE, Split
from tpumigrate.analysis.placement.summary.statements import StatementTranslator
from tpumigrate.analysis.placement.tpu_conditions import mentions_tpu, value_on_tpu


class Parts:
    def __init__(self, path: Path, split: Split) -> None:
        self._path, self._split = path, split

    def __getitem__(self, first_line: int) -> list[Scope]:
        """The scopes of a part, the outermost first. They are made once, and never changed."""
        if first_line not in self._translated:
            outline = self._outline
            stub, parent = outline.stubs[first_line]
            excerpt = Excerpt(outline.module, stub, self._split.function_text(first_line))
            translator = StatementTranslator(excerpt, outline.assume, dict(outline.values))
            self._translated[first_line] = translator.translate_function(parent)
        return self._translated[first_line]

    @cached_property
    def _outline(self) -> StatementTranslator:
        module = Module(self._path, self._split.outline_text())
        assume = value_on_tpu if mentions_tpu(self._split.text) else None
        return StatementTranslator(module, assume, {})

    @cached_property
    def _translated(self) -> dict[int, list[Scope]]:
        return {OUTLINE: self._outline.translate_outline(set(self._split.cut_lines))}
