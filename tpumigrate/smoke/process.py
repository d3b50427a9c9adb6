"""Run the user's command in an instrumented process, with a scratch folder of its own."""

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Mapping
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
_ENVIRONMENT_IN_MODE = {
    "parity": {"PYTHONHASHSEED": "0", "TF_ENABLE_ONEDNN_OPTS": "0"},
    # oneDNN can crash in the original's gradients: see keras_model's strided_pointwise.py.
    "trace": {"TF_ENABLE_ONEDNN_OPTS": "0"},
    "check": {"KERAS_BACKEND": "tensorflow"},
}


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
        nudge: float = 0.0,
        float64: bool = False,
        traced_in: Path | None = None,
    ) -> None:
        self.title, self.changes, self._options = title, changes, options
        self.folder = folder.resolve()
        self.folder.mkdir()
        self.overlay = scratch.prepare(self.folder, root, changes, options.buckets)
        self.timed_out = False
        self.seconds = 0.0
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
            nudge=nudge,
            made_up_data=options.made_up_data,
            own_folders=scratch.folders_named_like_support(self.overlay, root),
            float64=float64,
            traced_in=str(traced_in or ""),
        )
        self._start_folder = self.overlay.for_writing(str(command.folder))
        self._environment = {
            **os.environ,
            **command.environment,
            **_ENVIRONMENT,
            **_ENVIRONMENT_IN_MODE.get(mode, {}),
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

    def start(self) -> None:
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
        self._started = time.monotonic()

    def is_running(self) -> bool:
        self.seconds = time.monotonic() - self._started
        if self._process.poll() is None and self.seconds > self._options.timeout:
            self.timed_out = True
            self._process.send_signal(signal.SIGUSR1)  # It writes its stack to the log.
            time.sleep(0.5)
            self.end()
        return self._process.returncode is None

    def end(self) -> None:
        """End the whole process group: the script may have left workers behind."""
        if self.exit_status is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self.exit_status = self._process.wait()

    def events(self, *kinds: str) -> list[Event]:
        whole_lines = (self.folder / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["event"] in kinds]

    @property
    def tensorflow(self) -> str | None:
        """The version that the command imported."""
        return next((event["version"] for event in self.events("tensorflow")), None)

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
