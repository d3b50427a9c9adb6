"""Asks git about a work tree, without letting the repository's configuration start programs."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

# A git hook sets these for its own repository, which need not be the one that is asked about.
_REPOSITORY_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}
_UNREADABLE = re.compile(r"^warning: could not open directory '(.*)': (.*)$", re.MULTILINE)


class _GitFailed(Exception):
    """git is not installed, or refuses the repository."""


class Listing(NamedTuple):
    """What git lists below a folder. A submodule or a nested repository is a single entry."""

    tracked: set[Path]
    """This includes files that have been deleted from the disk."""
    untracked: set[Path]
    """Without those that git ignores."""
    unreadable: list[tuple[Path, str]]
    """The folders that git could not open, each with the reason."""


def work_tree(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if os.path.exists(up / ".git")), None)


def list_files(folder: Path) -> Listing | None:
    """None outside a repository, or if git cannot answer."""
    try:
        entries, warnings = _git(folder, "ls-files", "-zt", "-c", "-o", "--exclude-standard")
    except _GitFailed:
        return None
    top = work_tree(folder) or folder
    return Listing(
        tracked={folder / entry[2:] for entry in entries if entry[0] != "?"},
        untracked={folder / entry[2:] for entry in entries if entry[0] == "?"},
        unreadable=[(top / name, reason) for name, reason in _UNREADABLE.findall(warnings)],
    )


def ignored(folder: Path, paths: Iterable[Path]) -> set[Path]:
    """Those of the paths that match an ignore pattern of the repository around `folder`."""
    names = "".join(f"{path}\0" for path in paths)
    try:
        entries, _ = _git(folder, "check-ignore", "-z", "--no-index", "--stdin", stdin=names)
    except _GitFailed:
        return set()
    return set(map(Path, entries))


def not_restorable(paths: Sequence[Path]) -> list[Path]:
    """The files whose present content `git restore` could not bring back."""
    trees = filter(None, map(work_tree, {path.parent for path in paths}))
    safe = {path for tree in set(trees) for path in _same_as_index(tree)}
    return [path for path in paths if path not in safe]


def _same_as_index(tree: Path) -> set[Path]:
    try:
        # To compare a file with the index, git would run the filter that is configured for it.
        filters, _ = _git(tree, "config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        entries, _ = _git(tree, "ls-files", "-zt", "--cached", "--modified", unset=filters)
    except _GitFailed:
        return set()
    modified = {entry[2:] for entry in entries if entry[0] == "C"}
    return {tree / entry[2:] for entry in entries if entry[0] == "H" and entry[2:] not in modified}


def _git(
    folder: Path, *arguments: str, stdin: str = "", unset: Sequence[str] = ()
) -> tuple[list[str], str]:
    """Run git with the settings `unset` blank. Return its NUL-separated output and its warnings."""
    if work_tree(folder) is None:
        raise _GitFailed
    environment = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
    # With no protocol allowed, a partial clone cannot fetch a missing object.
    environment |= {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "", "GIT_CONFIG_COUNT": str(len(unset))}
    for index, key in enumerate(unset):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": ""}
    command = ["git", "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, input=os.fsencode(stdin), capture_output=True
        )
    except OSError as error:
        raise _GitFailed from error
    if done.returncode not in (0, 1):  # 1 means that nothing matched
        raise _GitFailed
    return os.fsdecode(done.stdout).split("\0")[:-1], os.fsdecode(done.stderr)
