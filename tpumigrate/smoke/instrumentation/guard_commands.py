"""List external commands instead of running them. Each seems to succeed and print nothing."""

from __future__ import annotations

import os
import shlex
import subprocess
from typing import Any

from . import event_log, patching

_NO_OP = ["/bin/sh", "-c", ":"]


def _log_command(command: Any) -> None:
    if isinstance(command, (str, bytes, os.PathLike)):
        text = os.fsdecode(command)
    else:
        text = " ".join(shlex.quote(os.fsdecode(word)) for word in command)
    event_log.held_back("command", text)


def _popen(original: Any, *args: Any, **kwargs: Any) -> None:
    bound = patching.bind(original, *args, **kwargs)
    _log_command(bound.arguments["args"])
    bound.arguments.update(args=_NO_OP, executable=None, shell=False, cwd=None, close_fds=True)
    original(*bound.args, **bound.kwargs)


def _system(_original: Any, command: Any) -> int:
    _log_command(command)
    return 0


def _spawn(_original: Any, mode: int, _program: Any, words: Any, *_env: Any) -> int:
    process = subprocess.Popen(words)
    return process.wait() if mode == os.P_WAIT else process.pid


def _posix_spawn(original: Any, _program: Any, words: Any, env: Any, **kwargs: Any) -> int:
    if list(words) != _NO_OP:  # from Python 3.13, `Popen` starts the no-op through here
        _log_command(words)
    return original(_NO_OP[0], _NO_OP, env, **kwargs)


def _exec(_original: Any, _program: Any, words: Any, *_env: Any) -> None:
    _log_command(words)
    raise SystemExit(0)


def install(bootstrap: str) -> None:
    """`bootstrap` is Python source that puts a new interpreter under the same guards."""

    def guarded_worker(original: Any, python: Any, words: list[Any], descriptors: Any) -> int:
        source = words.index("-c") + 1
        words = [*words[:source], f"{bootstrap}; {words[source]}", *words[source + 1 :]]
        return original(python, words, descriptors)

    patching.wrap(subprocess.Popen, "__init__", _popen)
    patching.wrap(os, "system", _system)
    # The other spawn and exec functions call these.
    for names, wrapper in [
        ("spawnv spawnve spawnvp spawnvpe", _spawn),
        ("posix_spawn posix_spawnp", _posix_spawn),
        ("execv execve", _exec),
    ]:
        for name in names.split():
            patching.wrap(os, name, wrapper)  # type: ignore[arg-type]
    patching.when_imported(
        "multiprocessing.util", lambda util: patching.wrap(util, "spawnv_passfds", guarded_worker)
    )
