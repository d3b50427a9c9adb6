"""What git knows about the files that a migration changes."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path


def work_tree(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if (up / ".git").exists()), None)


def not_restorable(paths: Sequence[Path]) -> list[Path]:
    """The files whose present content `git restore` could not bring back."""
    trees = filter(None, map(work_tree, {path.parent for path in paths}))
    safe = {path for tree in set(trees) for path in _same_as_index(tree)}
    return [path for path in paths if path not in safe]


def _same_as_index(tree: Path) -> set[Path]:
    # A repository's own configuration can name a monitor program, which must not be started.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-t", "--cached", "--modified"]
    try:
        listing = subprocess.run(command, cwd=tree, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return set()
    entries = [(entry[:1], entry[2:]) for entry in os.fsdecode(listing).split("\0")]
    modified = {name for tag, name in entries if tag == "C"}
    return {tree / name for tag, name in entries if tag == "H" and name not in modified}
