"""The interpreter settings that work on syntax trees needs, for as long as it lasts."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from tpumigrate.analysis.tree import MAX_DEPTH

_FRAMES_PER_LEVEL = 8  # libcst and the rules recurse through a deep expression
_PARSER_MEMORY = 16_000_000


@cache
def _keep_parser_memory() -> None:
    """Stop glibc from giving the parser's memory back to the system after every file.

    glibc keeps up to twice the largest block that was ever freed, so one large block is allocated
    and freed at once. See the dynamic mmap threshold in mallopt(3).
    """
    bytes(_PARSER_MEMORY)


@contextmanager
def tuned_for_trees() -> Iterator[None]:
    limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, MAX_DEPTH * _FRAMES_PER_LEVEL))
    gc.disable()  # trees have no cycles, and searching them for some doubles the time to parse
    _keep_parser_memory()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if was_collecting:
            gc.enable()
