"""Copies of one object, each in a process of its own and each with its own share of the files."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any, Generic, TypeVar

Worker = TypeVar("Worker")
Result = TypeVar("Result")

_FEWEST_WORTH_A_PROCESS = 12
_CHUNK = 8
_worker: Any


def _start(worker: object) -> None:
    global _worker
    _worker = worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent winds the processes down
    # Collecting while syntax trees are being built doubles the time to parse.
    gc.freeze()
    gc.set_threshold(200_000)


def _call(method: Callable[[Any, Any], Result], arguments: list[Any]) -> list[Result]:
    return [method(_worker, argument) for argument in arguments]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _size(path: Path) -> int:
    return path.stat().st_size if path.suffix == ".py" and os.path.isfile(path) else 1


class Workers(Generic[Worker]):
    """A file always goes to the same process, which can therefore remember it."""

    def __init__(self, worker: Worker, paths: Sequence[Path], jobs: int | None) -> None:
        self._worker = worker
        count = min(jobs or usable_cores(), len(paths) // _FEWEST_WORTH_A_PROCESS)
        # A forked process already has libcst and the tables, which take half a second to load.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        self._pools = [
            ProcessPoolExecutor(1, context, _start, (worker,))
            for _ in range(count if count > 1 else 0)
        ]
        self._owners: dict[Path, int] = {}
        loads = [0] * len(self._pools)
        for size, path in sorted(((_size(p), p) for p in paths), reverse=True) if loads else ():
            self._owners[path] = loads.index(min(loads))
            loads[self._owners[path]] += size

    def __enter__(self) -> "Workers[Worker]":
        return self

    def __exit__(self, *_error: object) -> None:
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)

    def tell_all(self, method: Callable[[Worker, Any], None], argument: object) -> None:
        if not self._pools:
            method(self._worker, argument)
        for told in [pool.submit(_call, method, [argument]) for pool in self._pools]:
            told.result()

    def for_each(
        self, method: Callable[[Worker, Path], Result], paths: Sequence[Path]
    ) -> Iterator[tuple[Path, Result]]:
        """Results as they arrive, in no fixed order."""
        if not self._pools:
            yield from ((path, method(self._worker, path)) for path in paths)
            return
        chunks = {}
        for index, pool in enumerate(self._pools):
            share = [path for path in paths if self._owners[path] == index]
            for start in range(0, len(share), _CHUNK):
                chunk = share[start : start + _CHUNK]
                chunks[pool.submit(_call, method, chunk)] = chunk
        for done in as_completed(chunks):
            yield from zip(chunks[done], done.result(), strict=True)
