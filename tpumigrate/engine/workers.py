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
_BATCHES_PER_PROCESS = 16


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
    except (EOFError, OSError):  # a message that is cut short raises a plain `OSError`
        raise ChildProcessError("A worker process ended, perhaps for lack of memory.") from None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        if path.suffix == ".py":
            return path.stat().st_size
    return 1


def _batches(paths: Sequence[Path], count: int) -> Iterator[list[Path]]:
    """Roughly `count` or more. Large files come first, so that the processes end together."""
    sizes = {path: _size(path) for path in paths}
    limit = sum(sizes.values()) / count
    batch, size = [], 0
    for path in sorted(paths, key=sizes.__getitem__, reverse=True):
        batch.append(path)
        size += sizes[path]
        if size >= limit or len(batch) == _RESULTS_PER_MESSAGE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Workers(Generic[Worker]):
    """A file goes to a process that is free, and after that to the same, which remembers it."""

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

    def __enter__(self) -> "Workers[Worker]":
        return self

    def __exit__(self, *_error: object) -> None:
        self._kill()
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def stop(self) -> None:
        """Does not wait: the system takes a while to free a process's memory."""
        self._kill()
        del self._worker  # without processes, it has done the work and holds the trees

    def _kill(self) -> None:
        for process in self._processes.values():
            process.kill()  # they only read, so nothing is lost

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
        """The work starts at once, and its results come in no fixed order.

        Take them all before the next call.
        """
        if not self._processes:
            return ((path, method(self._worker, path)) for path in paths)
        awaited = self._send_to_owners(_Request.RESULTS, method, paths)
        new = [path for path in paths if path not in self._owners]
        batches = _batches(new, len(self._processes) * _BATCHES_PER_PROCESS)

        def hand_out(pipe: Any) -> None:
            if batch := next(batches, None):
                self._owners.update(dict.fromkeys(batch, pipe))
                awaited[pipe] += batch
                self._send(pipe, _Request.RESULTS, method, batch)

        for pipe in [*awaited] * 2:  # so that none has to wait for its next batch
            hand_out(pipe)
        return self._results(awaited, hand_out)

    def _results(
        self, awaited: dict[Any, list[Path]], hand_out: Callable[[Any], None]
    ) -> Iterator[tuple[Path, Any]]:
        pipe: Any
        while busy := [pipe for pipe, share in awaited.items() if share]:
            for pipe in wait(busy):
                with _expecting_live_workers():
                    results = self._codec.receive(pipe)
                hand_out(pipe)
                yield from zip(awaited[pipe], results, strict=False)
                del awaited[pipe][: len(results)]

    def while_idle(self, method: Callable[[Worker, Path], None], paths: Sequence[Path]) -> None:
        """Work that may be left undone: each process drops it when its next message comes."""
        self._send_to_owners(_Request.WHILE_IDLE, method, paths)

    def _send_to_owners(
        self, request: _Request, method: object, paths: Sequence[Path]
    ) -> dict[Any, list[Path]]:
        shares: dict[Any, list[Path]] = {pipe: [] for pipe in self._processes}
        for path in filter(self._owners.__contains__, paths):
            shares[self._owners[path]].append(path)
        for pipe, share in shares.items():
            self._send(pipe, request, method, share)
        return shares

    def _send(self, pipe: Any, request: _Request, method: object, paths: list[Path]) -> None:
        with _expecting_live_workers():
            pipe.send_bytes(self._codec.encode((request, method, paths)))
