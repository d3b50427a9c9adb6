"""Copies of one object, each in a process of its own and each with its own share of the files."""

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Generic, TypeVar

from tpumigrate.engine.interpreter import tuned_for_trees
from tpumigrate.engine.messages import Codec

Worker = TypeVar("Worker")
Result = TypeVar("Result")

_FEWEST_WORTH_A_PROCESS = 12
_RESULTS_PER_MESSAGE = 16


class _Request(Enum):
    RESULTS = auto()
    NO_RESULTS = auto()
    WHILE_IDLE = auto()


def _serve(worker: object, codec: Codec, pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()  # so that this process ends when the parent does
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent winds the processes down
    with tuned_for_trees(), contextlib.suppress(EOFError, ConnectionError):
        while True:
            request, method, arguments = codec.receive(pipe)
            if request is _Request.RESULTS:
                for start in range(0, len(arguments), _RESULTS_PER_MESSAGE):
                    batch = arguments[start : start + _RESULTS_PER_MESSAGE]
                    pipe.send_bytes(codec.encode([method(worker, each) for each in batch]))
                continue
            for each in arguments:
                if request is _Request.WHILE_IDLE and pipe.poll():
                    break
                method(worker, each)


@contextlib.contextmanager
def _expecting_live_workers() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise ChildProcessError("A worker process ended, perhaps for lack of memory.") from None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _size(path: Path) -> int:
    return path.stat().st_size if path.suffix == ".py" and os.path.isfile(path) else 1


class Workers(Generic[Worker]):
    """A file always goes to the same process, which can therefore remember it."""

    def __init__(self, worker: Worker, paths: Sequence[Path], jobs: int | None) -> None:
        self._worker, self._codec = worker, Codec(paths)
        self._processes: dict[Any, BaseProcess] = {}
        self._owners: dict[Path, Any] = {}
        count = min(jobs or usable_cores(), len(paths) // _FEWEST_WORTH_A_PROCESS)
        if count < 2:
            return
        # A forked process already has the rules and the tables, which are slow to load.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        for _ in range(count):
            ours, theirs = context.Pipe()
            self._processes[ours] = context.Process(
                target=_serve, args=(worker, self._codec, theirs, ours), daemon=True
            )
            self._processes[ours].start()
            theirs.close()
        loads = dict.fromkeys(self._processes, 0)
        for size, path in sorted(((_size(path), path) for path in paths), reverse=True):
            owner = self._owners[path] = min(loads, key=loads.__getitem__)
            loads[owner] += size

    def __enter__(self) -> "Workers[Worker]":
        return self

    def __exit__(self, *_error: object) -> None:
        for process in self._processes.values():
            process.kill()  # they only read, so nothing is lost
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def tell_all(self, method: Callable[[Worker, Any], None], argument: object) -> None:
        """Does not wait: each process takes its messages in order."""
        if not self._processes:
            return method(self._worker, argument)
        message = self._codec.encode((_Request.NO_RESULTS, method, [argument]))
        with _expecting_live_workers():
            for pipe in self._processes:
                pipe.send_bytes(message)
        return None

    def for_each(
        self, method: Callable[[Worker, Path], Result], paths: Sequence[Path]
    ) -> Iterator[tuple[Path, Result]]:
        """The processes start at once. Results come as they arrive, in no fixed order."""
        if not self._processes:
            return ((path, method(self._worker, path)) for path in paths)
        return self._results(self._share_out(_Request.RESULTS, method, paths))

    def while_idle(self, method: Callable[[Worker, Path], None], paths: Sequence[Path]) -> None:
        """Work that may be left undone: each process drops it when its next message comes."""
        if self._processes:
            self._share_out(_Request.WHILE_IDLE, method, paths)

    def _share_out(
        self, request: _Request, method: object, paths: Sequence[Path]
    ) -> dict[Any, list[Path]]:
        shares: dict[Any, list[Path]] = {pipe: [] for pipe in self._processes}
        for path in paths:
            shares[self._owners[path]].append(path)
        with _expecting_live_workers():
            for pipe, share in shares.items():
                pipe.send_bytes(self._codec.encode((request, method, share)))
        return shares

    def _results(self, awaited: dict[Any, list[Path]]) -> Iterator[tuple[Path, Any]]:
        while busy := [pipe for pipe, share in awaited.items() if share]:
            pipe: Any
            for pipe in wait(busy):
                with _expecting_live_workers():
                    results = self._codec.receive(pipe)
                yield from zip(awaited[pipe], results, strict=False)
                del awaited[pipe][: len(results)]
