"""Run the user's command in an instrumented process, with a scratch folder of its own."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tpumigrate.config.support import PACKAGE_NAMES
from tpumigrate.smoke import scratch
from tpumigrate.smoke.command import Command
from tpumigrate.smoke.instrumentation.config import CONFIG_VARIABLE, Config
from tpumigrate.smoke.options import SmokeOptions
from tpumigrate.smoke.preflight import ISOLATION

Event = dict[str, Any]

_ENVIRONMENT = {
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "NO_GCE_CHECK": "true",
}
_PARITY_ENVIRONMENT = {"PYTHONHASHSEED": "0", "TF_ENABLE_ONEDNN_OPTS": "0"}
_PROGRESS_SECONDS = 15


class Run:
    def __init__(
        self,
        title: str,
        mode: str,
        folder: Path,
        *,
        options: SmokeOptions,
        command: Command,
        root: Path,
        changes: Mapping[Path, bytes],
        python: str,
    ) -> None:
        self.title, self.changes, self._options = title, changes, options
        self.folder = folder.resolve()
        self.folder.mkdir()
        self.overlay = scratch.prepare(self.folder, root, changes, options.buckets)
        self.timed_out = False
        self.exit_status: int | None = None

        words = list(command.words)
        if words[0] != "-m":
            words[0] = self.overlay.for_writing(words[0])
        self.config = Config(
            mode,
            str(self.folder),
            str(root),
            words,
            options.steps,
            support_names=list(PACKAGE_NAMES),
            own_folders=scratch.folders_named_like_support(self.overlay, root),
        )
        self._start_folder = self.overlay.for_writing(str(command.folder))
        self._environment = {
            **os.environ,
            **command.environment,
            **_ENVIRONMENT,
            **(_PARITY_ENVIRONMENT if mode == "parity" else {}),
            "TMPDIR": str(self.folder / "tmp"),
            "PWD": self._start_folder,
            CONFIG_VARIABLE: json.dumps(asdict(self.config)),
        }
        start = (
            f"import sys; sys.path = [{str(self.folder)!r}, *filter(None, sys.path)];"
            f" from {scratch.INSTRUMENTATION_PACKAGE} import main; del sys.path[0]; main.main()"
        )
        network = "on" if options.allow_network else "off"
        self._words = [*ISOLATION, str(self.folder), network, python, "-c", start]

    def start(self, stack: contextlib.ExitStack) -> None:
        (self.folder / "events").touch()
        with (self.folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                self._words,
                cwd=self._start_folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._deadline = time.monotonic() + self._options.timeout
        stack.callback(self._end)

    def is_running(self) -> bool:
        if self._process.poll() is None and time.monotonic() > self._deadline:
            self.timed_out = True
            self._process.send_signal(signal.SIGUSR1)  # It writes its stack to the log.
            time.sleep(0.5)
            self._end()
        return self._process.returncode is None

    def _end(self) -> None:
        """End the whole process group: the script may have left workers behind."""
        if self.exit_status is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self.exit_status = self._process.wait()

    def events(self, *kinds: str) -> list[Event]:
        whole_lines = (self.folder / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["event"] in kinds]

    @property
    def raw_log(self) -> str:
        return (self.folder / "log").read_text("utf-8", "replace")

    @property
    def log(self) -> str:
        return self.with_real_paths(self.raw_log)

    def with_real_paths(self, text: str) -> str:
        """Replace paths in the scratch folder with those of the real files and buckets."""
        return self.overlay.real_names(text)

    @property
    def progress(self) -> str:
        latest = self.events("call", "step", "built")
        if not latest:
            return f"{self.title}: starting"
        event = latest[-1]
        detail = {"call": "building", "built": "compiling"}.get(event["event"])
        return f"{self.title}: {event['call']}, {detail or 'step {step}'.format(**event)}"


def run_together(runs: Sequence[Run]) -> None:
    """Run until all have ended, showing progress on standard error."""
    started = time.monotonic()
    shown_at = -float(_PROGRESS_SECONDS)
    live = sys.stderr.isatty()
    with contextlib.ExitStack() as stack:
        _exit_on_termination(stack)
        if live:
            stack.callback(print, "\r\x1b[K", end="", file=sys.stderr, flush=True)
        for run in runs:
            run.start(stack)
        while running := [run for run in runs if run.is_running()]:
            seconds = time.monotonic() - started
            if seconds - shown_at >= (0.5 if live else _PROGRESS_SECONDS):
                shown_at = seconds
                line = f"{running[0].progress} ({seconds:.0f} s)"
                print(
                    f"\r\x1b[K{line}" if live else f"{line}\n", end="", file=sys.stderr, flush=True
                )
            time.sleep(0.05)


def _exit_on_termination(stack: contextlib.ExitStack) -> None:
    """Stop the runs on SIGTERM and SIGHUP, which do not reach their separate sessions."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        with contextlib.suppress(ValueError):  # Not the main thread.
            before = signal.signal(number, lambda number, _frame: sys.exit(128 + number))
            stack.callback(signal.signal, number, before)
