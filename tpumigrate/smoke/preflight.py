"""Check the interpreters and the isolation before any of the user's code starts."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ISOLATION = (sys.executable, "-I", str(Path(__file__).with_name("isolation.py")))

# Lists what is installed beside TensorFlow, without the seconds that importing it takes.
_LIST_PACKAGES = """
import importlib.util, pathlib
for name in "tensorflow", "tensorflow_estimator", "tf_keras":
    spec = importlib.util.find_spec(name)
    if spec and spec.origin:
        site = pathlib.Path(spec.origin).parent.parent
        print(name, *(path.name for path in site.glob("t*-info")))
"""
_RELEASE = re.compile(r"\b(?:tensorflow(?:_(?:cpu|gpu|macos|tpu))?|tf_nightly\w*)-(\d+)\.(\d+)")
_REQUIRED = {
    "estimator": ("TensorFlow 2.15", "tensorflow_estimator", "tensorflow==2.15.1 tf-slim==1.1.0"),
    "keras": (
        "TensorFlow 2.16 or later with tf-keras",
        "tf_keras",
        "tensorflow<2.23,>=2.16 tf-keras<2.23 tf-slim==1.1.0 tensorboard",
    ),
}


class CannotRun(Exception):
    """The smoke run refuses to start; the message is one line."""


def _installed(python: str) -> str:
    try:
        found = subprocess.run(
            [python, "-c", _LIST_PACKAGES], capture_output=True, text=True, cwd="/", timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CannotRun(f"{python} cannot be run: {error}") from None
    return found.stdout


def check_target(python: str, target: str) -> None:
    wanted, companion, packages = _REQUIRED[target]
    installed = _installed(python)
    names = {line.split()[0] for line in installed.splitlines() if line.strip()}
    fits = {"tensorflow", companion} <= names
    if release := _RELEASE.search(installed):
        version = int(release[1]), int(release[2])
        fits &= version >= (2, 16) if target == "keras" else (2, 0) <= version < (2, 16)
    if not fits:
        install = shlex.join([python, "-m", "pip", "install", *packages.split()])
        raise CannotRun(f"{python} lacks {wanted}; pass another --python, or run: {install}")


def check_baseline(python: str) -> None:
    if not _installed(python).startswith("tensorflow "):
        raise CannotRun(f"--baseline-python: {python} has no TensorFlow; see docs/smoke-run.md")


def check_isolation(allow_network: bool) -> list[str]:
    """Refuse where the network cannot be turned off. Returns notes on guards that are missing."""
    with tempfile.TemporaryDirectory() as folder:
        words = [*ISOLATION, folder, "on" if allow_network else "off"]
        tried = subprocess.run(words, capture_output=True, text=True)
    if tried.returncode:
        why = tried.stderr.strip().rpartition("\n")[2]
        if allow_network:
            raise CannotRun(f"the script cannot be started on this system ({why})")
        raise CannotRun(
            f"the network cannot be turned off here ({why}); --smoke-allow-network runs the"
            " script with the network on"
        )
    notes = ["The network was left on."] * allow_network
    if tried.stdout.strip() != "read-only":
        notes.append(
            "This system cannot make files read-only for one process, so writes were redirected"
            " only in Python, TensorFlow and h5py."
        )
    return notes
