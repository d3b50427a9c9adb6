"""Finds the project around a path, and the files in it."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from tpumigrate.config.patterns import compile_patterns
from tpumigrate.config.support import PACKAGE_NAMES
from tpumigrate.files import git, version_record
from tpumigrate.files.support_files import is_support_file, is_support_folder

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_PROJECT_MARKERS = (".git", "pyproject.toml", "setup.py")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_TOOL_FOLDERS = {
    ".bzr", ".direnv", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox",
    ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv", ".vscode",
    "__pycache__", "__pypackages__", "node_modules", "site-packages",
}  # fmt: skip
# These names may also hold source, so a package or a tracked file is taken from them.
_OUTPUT_FOLDERS = {"_build", "buck-out", "dist", "venv"}
_SHEBANG = re.compile(rb"#![^\n]*\bpython")

Ignores = list[tuple[str, "GitIgnoreSpec"]]
"""Patterns, each with the folder that they are relative to; the last that matches decides."""


@dataclass
class Inventory:
    """The files of one project, as sorted absolute paths."""

    root: Path
    sources: list[Path] = field(default_factory=list)
    in_memory: dict[Path, bytes] = field(default_factory=dict)
    """The content of sources that are not on disk."""
    dependency_files: list[Path] = field(default_factory=list)
    setup_scripts: list[Path] = field(default_factory=list)
    """Dockerfiles, shell scripts, READMEs and the like."""
    support_folders: list[Path] = field(default_factory=list)
    """Copies of the support package and forwarders to them, even those that git ignores."""
    version_record: Path | None = None
    """Where it is or would be. Code that is not on disk has none."""
    links: list[Path] = field(default_factory=list)
    unreadable: list[tuple[Path, str]] = field(default_factory=list)
    """Each with the reason."""


def project_root(path: Path) -> Path:
    """The nearest folder at or above a path that is a project; failing that, its own folder."""
    folder = path if path.is_dir() else path.parent
    return next(filter(is_project, (folder, *folder.parents)), folder)


def is_project(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _PROJECT_MARKERS)


def take_inventory(
    root: Path,
    paths: Sequence[Path],
    is_dependency_file: Callable[[Path], bool],
    is_setup_script: Callable[[Path], bool],
) -> Inventory:
    """The whole project, and the given paths even where the project ignores them."""
    inventory = Inventory(root, version_record=root / version_record.NAME)
    finder = _FileFinder(inventory.unreadable)
    named_folders = [path for path in paths if path.is_dir() and not path.is_symlink()]
    named_files = set(paths).difference(named_folders)
    # A repository further up has no say about a folder that it ignores.
    ignored = git.ignored(root, {root, *named_folders} - {git.work_tree(root) or root})
    found = set(finder.walk(root, []) if root in ignored else finder.files_in(root))
    folders = _folders_above(found, root)
    for folder in named_folders:
        if folder != root and (folder in ignored or folder not in folders):
            found.update(finder.walk(folder, []))
    for path in sorted(found | named_files, key=attrgetter("parts")):
        if is_support_file(path):
            continue
        is_script = path.suffix not in (".py", ".ipynb") and is_setup_script(path)
        if is_script and not path.is_symlink():
            inventory.setup_scripts.append(path)
        is_named_source = path in named_files and not is_script
        _classify(path, inventory, is_dependency_file(path), is_named_source)
    folders = _folders_above(found | named_files, root)
    candidates = (folder / name for folder in folders for name in PACKAGE_NAMES)
    inventory.support_folders = sorted(filter(is_support_folder, candidates))
    return inventory


def _folders_above(paths: Iterable[Path], root: Path) -> set[Path]:
    folders = {root}
    for path in paths:
        while (path := path.parent) not in folders:
            folders.add(path)
    return folders


class _FileFinder:
    """Lists files and symbolic links: as git does in a repository, and by a walk elsewhere."""

    def __init__(self, unreadable: list[tuple[Path, str]]) -> None:
        self._unreadable = unreadable

    def files_in(self, folder: Path) -> Iterator[Path]:
        listing = git.list_files(folder)
        if listing is None:
            yield from self.walk(folder, [])
            return
        with_tracked = _folders_above(listing.tracked, folder) | listing.tracked
        entered = {folder: True}

        def enters(below: Path) -> bool:
            if below not in entered:
                is_wanted = enters(below.parent) and not os.path.islink(below)
                entered[below] = is_wanted and not _is_skipped(below, below in with_tracked)
            return entered[below]

        for path, reason in listing.unreadable:
            if folder in path.parents and enters(path):
                self._unreadable.append((path, reason))
        for path in sorted(listing.tracked | listing.untracked, key=attrgetter("parts")):
            if not enters(path.parent):
                continue
            try:
                mode = path.lstat().st_mode
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self._report(path, error)
                continue
            if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                yield path
            elif git.work_tree(path) == path and enters(path):
                yield from self.files_in(path)

    def walk(self, folder: Path, ignores: Ignores) -> Iterator[Path]:
        try:
            entries = list(os.scandir(folder))
            for file in (".git/info/exclude", ".gitignore"):
                ignores = ignores + _patterns(folder / file, folder)
        except OSError as error:
            self._report(folder, error)
            return
        for entry in entries:
            path = folder / entry.name
            if _is_ignored(entry, ignores):
                continue
            if entry.is_symlink() or entry.is_file():
                yield path
            elif entry.is_dir() and not _is_skipped(path, has_tracked_files=False):
                is_repository = os.path.exists(path / ".git")
                yield from self.files_in(path) if is_repository else self.walk(path, ignores)

    def _report(self, path: Path, error: OSError) -> None:
        self._unreadable.append((path, error.strerror or str(error)))


def _is_skipped(folder: Path, has_tracked_files: bool) -> bool:
    if folder.name in _TOOL_FOLDERS:
        return True
    if any(os.path.exists(folder / name) for name in _ENVIRONMENT_MARKERS):
        return True
    if folder.name in _OUTPUT_FOLDERS:
        return not (has_tracked_files or os.path.exists(folder / "__init__.py"))
    return False


def _patterns(file: Path, folder: Path) -> Ignores:
    if not file.is_file():
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    return [(f"{folder}{os.sep}", compile_patterns(_valid(lines)))]


def _valid(lines: list[str]) -> Iterator[str]:
    for line in lines:
        try:
            compile_patterns([line])
        except ValueError:
            continue  # git passes over a malformed pattern too
        yield line


def _is_ignored(entry: os.DirEntry[str], ignores: Ignores) -> bool:
    path = entry.path + ("/" if entry.is_dir(follow_symlinks=False) else "")
    for folder, patterns in reversed(ignores):
        matched = patterns.check_file(path.removeprefix(folder)).include
        if matched is not None:
            return matched
    return False


def _classify(path: Path, inventory: Inventory, has_dependencies: bool, named: bool) -> None:
    is_source = path.suffix in (".py", ".ipynb")
    if path.is_symlink():
        is_code_folder = path.is_dir() and path.name not in _TOOL_FOLDERS | _OUTPUT_FOLDERS
        if is_source or has_dependencies or is_code_folder:
            inventory.links.append(path)
        return
    if has_dependencies:
        inventory.dependency_files.append(path)
    if is_source or (not has_dependencies and (named or _is_python_script(path))):
        inventory.sources.append(path)


def _is_python_script(path: Path) -> bool:
    if path.suffix or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(_SHEBANG.match(file.read(100)))
