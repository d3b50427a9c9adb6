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
    """Spares glibc giving the parser's memory back to the system after every file.

    It keeps up to twice the largest block that it has freed.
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
