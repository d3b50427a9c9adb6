"""Starts a migration: finds each project, its settings and its files, and has them read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tpumigrate.config.pyproject import checked, read_settings, read_smoke_settings
from tpumigrate.config.settings import Settings
from tpumigrate.engine.interpreter import tuned_for_trees
from tpumigrate.engine.migration import Migration
from tpumigrate.engine.passes import Passes, Progress
from tpumigrate.engine.plugins import available_rules
from tpumigrate.environment.file_names import is_dependency_file, is_setup_script
from tpumigrate.files.discovery import Inventory, project_root, take_inventory
from tpumigrate.files.selection import Selection
from tpumigrate.names.public_api import is_listed
from tpumigrate.names.replacements import api_name, members_of


def _silent(results: Iterator[Any], _length: int, _label: str) -> Iterable[Any]:
    return results


def absolute(path: Path) -> Path:
    """With links resolved, except a last one to a file, which is never written through."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


def settings_for(paths: Iterable[Path], flags: Mapping[str, Any]) -> Settings:
    """The configuration of the project around the paths, with the command line's flags on top."""
    projects = (project_root(absolute(path)) for path in paths)
    return read_settings(projects, flags, available_rules().values())


def smoke_settings_for(path: Path) -> dict[str, Any]:
    """What the project around the path configures for a smoke run."""
    return read_smoke_settings(project_root(absolute(path)), available_rules().values())


def migrate_paths(
    paths: Iterable[Path],
    settings: Settings,
    progress: Progress = _silent,
    in_memory: Mapping[Path, bytes] | None = None,
) -> Migration:
    """`in_memory` has what to take in place of some files' content on disk."""
    settings = checked(settings, available_rules().values())
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for path in map(absolute, paths):
        by_root[project_root(path)].append(path)
    migration = Migration(settings.target, roots=list(by_root))
    for root, asked in by_root.items():
        selection = Selection(root, asked, settings.exclude)
        inventory = take_inventory(root, asked, is_dependency_file, is_setup_script)
        inventory.in_memory.update(in_memory or {})
        _migrate_project(migration, inventory, selection, settings, progress)
    return migration


def migrate_alone(data: bytes, name: str, settings: Settings) -> Migration:
    """Migrate code that is a project of one file, and is not on disk."""
    settings = checked(settings, available_rules().values())
    path = Path.cwd() / name
    migration = Migration(settings.target, roots=[path.parent])
    inventory = Inventory(path.parent, sources=[path], in_memory={path: data})
    _migrate_project(migration, inventory, Selection(path.parent, [path], ()), settings, _silent)
    return migration


@tuned_for_trees()
def _migrate_project(
    migration: Migration,
    inventory: Inventory,
    selection: Selection,
    settings: Settings,
    progress: Progress,
) -> None:
    # This loads the tables once, rather than in each worker.
    api_name("tensorflow.contrib")
    is_listed("tensorflow.nn")
    members_of("tensorflow.contrib", settings.target)
    with Passes(inventory, selection, settings) as passes:
        # Imported while the workers read. They need none of it, and it is slow to load.
        from tpumigrate.engine.project_steps import migrate_project

        migrate_project(migration, passes, inventory, selection, settings, progress)
