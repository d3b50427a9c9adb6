"""Runs one function over many files, on every core."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST_WORTH_A_PROCESS = 12
_CHUNK = 4
_work: Callable[[Any], Any]


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent winds the pool down
    # Collecting while syntax trees are being built doubles the time to parse.
    gc.freeze()
    gc.set_threshold(200_000)


def _run(item: Any) -> Any:
    return _work(item)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Iterator[Result]:
    """`work` is sent to each process once, so it may carry a lot."""
    jobs = min(jobs or usable_cores(), len(items) // _FEWEST_WORTH_A_PROCESS)
    if jobs < 2:
        yield from map(work, items)
        return
    # A forked worker already has libcst and the tables, which take half a second to load.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (work,))
    try:
        yield from pool.map(_run, items, chunksize=_CHUNK)
    finally:
        pool.shutdown(cancel_futures=True)
