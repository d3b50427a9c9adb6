"""Compares two versions of a text: which lines differ, and where a place in one is in the other."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile

Opcode = tuple[str, int, int, int, int]
"""As in difflib: a tag, a range of the old sequence, and a range of the new one."""

# Python's own line ends, by which findings count; str.splitlines knows more.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WORD = re.compile(r"\w+|[ \t]+|.", re.DOTALL)


def split_lines(text: str) -> list[str]:
    return _LINE.findall(text)


class Matcher(SequenceMatcher):  # type: ignore[type-arg]
    """Leaves the equal start and end out of difflib's slow search."""

    def __init__(self, old: Sequence[object], new: Sequence[object]) -> None:
        self._head = _equal_length(old, new)
        self._tail = _equal_length(old[self._head :][::-1], new[self._head :][::-1])
        self._lengths = len(old), len(new)
        old, new = (side[self._head : len(side) - self._tail] for side in (old, new))
        super().__init__(None, old, new)

    def get_opcodes(self) -> list[Opcode]:  # type: ignore[override]
        head, tail, (old_length, new_length) = self._head, self._tail, self._lengths
        opcodes: list[Opcode] = [("equal", 0, head, 0, head)] if head else []
        for tag, i, i_end, j, j_end in super().get_opcodes():
            opcodes.append((tag, i + head, i_end + head, j + head, j_end + head))
        if tail:
            opcodes.append(("equal", old_length - tail, old_length, new_length - tail, new_length))
        return opcodes


def _equal_length(old: Sequence[object], new: Sequence[object]) -> int:
    return sum(takewhile(bool, (a == b for a, b in zip(old, new, strict=False))))


def changed_blocks(old: str, new: str) -> list[tuple[int, int]]:
    """The ranges of old lines, counted from 0, that were replaced. An insertion's is empty."""
    opcodes = Matcher(split_lines(old), split_lines(new)).get_opcodes()
    return [(start, stop) for tag, start, stop, _, _ in opcodes if tag != "equal"]


class SourceMap:
    """Leads from a place in an edited text back to the original. Both count from 1."""

    def __init__(self, original: str, edited: str) -> None:
        self._old, self._new = split_lines(original), split_lines(edited)
        self._opcodes = Matcher(self._old, self._new).get_opcodes()

    def original(self, line: int, column: int) -> tuple[int, int]:
        """New code maps to where it was put in."""
        if line > len(self._new):
            return len(self._old) + 1, 1
        tag, i, i_end, j, j_end = _opcode_at(self._opcodes, line - 1)
        if tag == "equal":
            return line + i - j, column
        if tag == "insert":
            return i + 1, 1
        old, new = self._old[i:i_end], self._new[j:j_end]
        offset = sum(map(len, new[: line - 1 - j])) + column - 1
        offset = _original_offset("".join(old), "".join(new), offset)
        starts = [0, *accumulate(map(len, old[:-1]))]
        index = bisect_right(starts, offset) - 1
        return i + index + 1, offset - starts[index] + 1


def _opcode_at(opcodes: list[Opcode], new_index: int) -> Opcode:
    return next((opcode for opcode in opcodes if new_index < opcode[4]), opcodes[-1])


def _original_offset(old: str, new: str, offset: int) -> int:
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    index = bisect_right(list(accumulate(map(len, new_words))), offset)
    tag, i, _, j, _ = _opcode_at(Matcher(old_words, new_words).get_opcodes(), index)
    return sum(map(len, old_words[: i + index - j if tag == "equal" else i]))
