"""Finds the project around a path, and the files in it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from tpumigrate.config.support import PACKAGE

_PROJECT_MARKERS = (".git", "pyproject.toml", "setup.py")
_ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
_SKIPPED = {
    ".bzr", ".direnv", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox",
    ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv", ".vscode",
    "__pycache__", "__pypackages__", "_build", "buck-out", "dist", "node_modules",
    "site-packages", "venv",
}  # fmt: skip
_SHEBANG = re.compile(rb"#![^\n]*\bpython")

Ignores = list[tuple[str, GitIgnoreSpec]]
"""Patterns, each with the folder that they are relative to; the last that matches decides."""


@dataclass
class Inventory:
    """Absolute paths, in order."""

    root: Path
    is_dependency_file: Callable[[Path], bool] = lambda _path: False
    sources: list[Path] = field(default_factory=list)
    in_memory: dict[Path, bytes] = field(default_factory=dict)
    """Sources that are not on disk."""
    dependency_files: list[Path] = field(default_factory=list)
    support_folders: list[Path] = field(default_factory=list)
    links: list[Path] = field(default_factory=list)
    unreadable: list[tuple[Path, str]] = field(default_factory=list)


def project_root(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    candidates = (folder, *folder.parents)
    marked = (up for up in candidates if any((up / name).exists() for name in _PROJECT_MARKERS))
    return next(marked, folder)


def take_inventory(
    root: Path, paths: Sequence[Path], is_dependency_file: Callable[[Path], bool]
) -> Inventory:
    """The whole project, and the given paths even where the project ignores them."""
    inventory = Inventory(root, is_dependency_file)
    seen: set[Path] = set()
    _walk(root, _patterns(root / ".git" / "info" / "exclude", root), inventory, seen)
    for path in paths:
        if path in seen or PACKAGE in path.relative_to(root).parts or root.name == PACKAGE:
            continue
        if path.is_dir() and not path.is_symlink():
            _walk(path, [], inventory, seen)
        else:
            _add_file(path, inventory, named=True)
    return inventory


def _patterns(file: Path, folder: Path) -> Ignores:
    if not file.is_file():
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    return [(f"{folder}{os.sep}", GitIgnoreSpec.from_lines(_valid(lines)))]


def _valid(lines: list[str]) -> Iterator[str]:
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue  # git passes over a malformed pattern too
        yield line


def _is_ignored(entry: os.DirEntry[str], ignores: Ignores) -> bool:
    path = entry.path + ("/" if entry.is_dir(follow_symlinks=False) else "")
    for folder, patterns in reversed(ignores):
        verdict = patterns.check_file(path.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False


def _walk(folder: Path, ignores: Ignores, inventory: Inventory, seen: set[Path]) -> None:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        ignores = ignores + _patterns(folder / ".gitignore", folder)
    except OSError as error:
        inventory.unreadable.append((folder, error.strerror or str(error)))
        return
    if seen and any(entry.name in _ENVIRONMENT_MARKERS for entry in entries):
        return
    seen.add(folder)
    for entry in entries:
        path = folder / entry.name
        if entry.name == PACKAGE and entry.is_dir(follow_symlinks=False):
            inventory.support_folders.append(path)
            seen.add(path)
        elif entry.name in _SKIPPED or path in seen or _is_ignored(entry, ignores):
            continue
        elif entry.is_dir(follow_symlinks=False):
            _walk(path, ignores, inventory, seen)
        elif (entry.is_symlink() or entry.is_file()) and _add_file(path, inventory):
            seen.add(path)


def _add_file(path: Path, inventory: Inventory, named: bool = False) -> bool:
    is_source = path.suffix in (".py", ".ipynb")
    has_dependencies = inventory.is_dependency_file(path)
    if path.is_symlink():
        if is_source or has_dependencies or path.is_dir():
            inventory.links.append(path)
        return True
    if has_dependencies:
        inventory.dependency_files.append(path)
    if is_source or (not has_dependencies and (named or _is_python_script(path))):
        inventory.sources.append(path)
        return True
    return has_dependencies


def _is_python_script(path: Path) -> bool:
    if path.suffix or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(_SHEBANG.match(file.read(100)))
