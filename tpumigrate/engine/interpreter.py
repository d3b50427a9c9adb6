"""The interpreter settings that work on syntax trees needs, for as long as it lasts."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tpumigrate.analysis.tree import MAX_DEPTH

_FRAMES_PER_LEVEL = 8  # libcst and the rules recurse through a deep expression


@contextmanager
def tuned_for_trees() -> Iterator[None]:
    limit, was_collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, MAX_DEPTH * _FRAMES_PER_LEVEL))
    gc.disable()  # trees have no cycles, and searching them for some doubles the time to parse
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if was_collecting:
            gc.enable()
