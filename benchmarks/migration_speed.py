"""Time tpumigrate beside tf_upgrade_v2 on tensor2tensor 1.13.4, in one run.

    python benchmarks/migration_speed.py PATH_TO_TF_UPGRADE_V2

Both rewrite a fresh copy of the tree in place. Memory is the peak of the largest process,
and on Linux also that of all processes together.
A shared machine's speed changes within seconds. So a long run is paused again and again for
the short runs that it is compared with, and both meet the same speeds.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import NamedTuple

PACKAGE = "tensor2tensor==1.13.4"
COPIES = (5, 10)
SECONDS_PER_TURN = 3
PEER, DEFAULT = "tf_upgrade_v2", "tpumigrate"
IN_PLACE = [sys.executable, "-m", "tpumigrate", "--in-place"]
OURS = {DEFAULT: IN_PLACE, "tpumigrate --target keras": [*IN_PLACE, "--target=keras"]}


class Measurement(NamedTuple):
    seconds: float
    megabytes: float


class Turns(NamedTuple):
    """A long run, and by name the short ones in its pauses."""

    long: Measurement
    short: dict[str, list[Measurement]]


def measure(
    command: list[str], original: Path, copies: int = 1, pause: Callable[[], None] | None = None
) -> Measurement:
    """The wall time, without the pauses, and the peak memory of a command that takes a tree."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as stderr:
        trees = [Path(scratch, "tree", f"copy{copy}", original.name) for copy in range(copies)]
        for tree in trees:
            shutil.copytree(original, tree)
        quiet, seconds, start = subprocess.DEVNULL, 0.0, time.perf_counter()
        process = subprocess.Popen(
            [*command, "tree"], cwd=scratch, stdout=quiet, stderr=stderr, start_new_session=True
        )
        try:
            while not (ended := os.wait4(process.pid, os.WNOHANG if pause else 0))[0]:
                time.sleep(0.01)
                if pause and time.perf_counter() - start > SECONDS_PER_TURN:
                    os.killpg(process.pid, signal.SIGSTOP)
                    seconds += time.perf_counter() - start
                    pause()
                    os.killpg(process.pid, signal.SIGCONT)
                    start = time.perf_counter()
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)  # in its own session, it gets no Ctrl-C
            raise
        seconds += time.perf_counter() - start
        _, status, usage = ended
        stderr.seek(0)
        errors, code = stderr.read().decode(errors="replace"), os.waitstatus_to_exitcode(status)
        # Status 1 means that work is left by hand, but also that Python met an exception.
        has_finished = code == 0 or (code == 1 and "Traceback (most recent" not in errors)
        samples = (Path(tree, "utils", "t2t_model.py").read_text() for tree in trees)
        if not has_finished or not all("compat.v1" in text for text in samples):
            sys.exit(f"{errors[-2000:]}{command[0]} did not migrate the tree")
    return Measurement(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def megabytes_together(command: list[str], original: Path) -> float:
    """The peak of all processes, with shared pages counted once. Asking slows the run down."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(original, Path(scratch, "tree", original.name))
        quiet, peak = subprocess.DEVNULL, 0
        with subprocess.Popen([*command, "tree"], cwd=scratch, stdout=quiet, stderr=quiet) as run:
            while run.poll() is None:
                with suppress(OSError):  # a process has just ended
                    children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                    maps = (Path(f"/proc/{pid}/smaps_rollup") for pid in (run.pid, *children))
                    sizes = re.findall(r"(?m)^Pss: +(\d+)", "".join(map(Path.read_text, maps)))
                    peak = max(peak, sum(map(int, sizes)))
                time.sleep(0.01)
    return peak / 2**10


def take_turns(
    long: list[str], copies: int, short: Mapping[str, list[str]], original: Path
) -> Turns:
    taken: dict[str, list[Measurement]] = {name: [] for name in short}

    def short_runs() -> None:
        for name, command in short.items():
            taken[name].append(measure(command, original))

    short_runs()
    return Turns(measure(long, original, copies, short_runs), taken)


def mean_seconds(runs: Sequence[Measurement]) -> float:
    return mean(run.seconds for run in runs)


def row(name: str, runs: Sequence[Measurement]) -> str:
    return f"{name:26}{mean_seconds(runs):6.1f} s {max(run.megabytes for run in runs):5.0f} MB"


def ratio(rounds: Sequence[Turns], name: str, meaning: str) -> str:
    """How many times as long the long run takes as the short one of this name."""
    long = [turns.long.seconds for turns in rounds]
    short = [mean_seconds(turns.short[name]) for turns in rounds]
    by_round = [a / b for a, b in zip(long, short, strict=True)]
    spread = f"{min(by_round):.1f} to {max(by_round):.1f} by round"
    return f"{sum(long) / sum(short):5.1f}x {meaning} ({spread})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tf_upgrade_v2", type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no run is left paused
    peer = [arguments.tf_upgrade_v2, "--inplace", "--intree"]
    with tempfile.TemporaryDirectory() as download:
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--target", download, PACKAGE], check=True)
        original = Path(download, "tensor2tensor")
        rounds = [take_turns(peer, 1, OURS, original) for _ in range(arguments.rounds)]
        print(row(PEER, [turns.long for turns in rounds]))
        for name in OURS:
            runs = [run for turns in rounds for run in turns.short[name]]
            print(row(name, runs), ratio(rounds, name, "the speed"))
        for name in OURS if sys.platform == "linux" else ():
            print(f"{name:34} {megabytes_together(OURS[name], original):5.0f} MB in all processes")
        for copies in COPIES:
            alone = {DEFAULT: IN_PLACE}
            rounds = [take_turns(IN_PLACE, copies, alone, original) for _ in rounds]
            runs = [turns.long for turns in rounds]
            print(row(f"{copies} copies", runs), ratio(rounds, DEFAULT, "as long"))


if __name__ == "__main__":
    main()
