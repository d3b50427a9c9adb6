"""Works out which support files to add to a project, given what is there already."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tpumigrate.analysis.project import Project
from tpumigrate.analysis.support_location import home_for
from tpumigrate.codemods.support_package import SUPPORT_PACKAGE
from tpumigrate.config.settings import Settings, Target
from tpumigrate.config.support import PACKAGE
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.support.bundle import bundle, source_of
from tpumigrate.files.change import Change
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.selection import Selection
from tpumigrate.names.spelling import behind_shim


def update_support(
    project: Project,
    inventory: Inventory,
    selection: Selection,
    imported: Mapping[Path, set[str]],
    settings: Settings,
) -> list[Outcome]:
    """`imported` holds, for each migrated file, the modules that its edits import."""
    needed = {
        path: names
        for path, modules in imported.items()
        if (names := {name for name in modules if name.startswith(f"{PACKAGE}.")})
    }
    if inventory.in_memory:
        outcome = Outcome()
        for path in needed:
            message = f"The result needs `{PACKAGE}`. Migrate it as a file to have that written."
            outcome.report(SUPPORT_PACKAGE, path, "manual", message)
        return [outcome]
    existing = filter(selection.includes, inventory.support_folders)
    wanted: dict[Path, set[str]] = {folder: set() for folder in existing}
    for path, names in needed.items():
        wanted.setdefault(home_for(project, path).folder, set()).update(names)
    return [add_support(folder, names, settings.target) for folder, names in wanted.items()]


def add_support(folder: Path, imported: Iterable[str], target: Target) -> Outcome:
    outcome = Outcome()
    stale = dict(_shims_for_estimator(folder)) if target == "keras" else {}
    texts, outcome.imported = bundle([*imported, *stale.values()], target)
    for relative, text in sorted(texts.items()):
        path, new = folder / relative, text.encode()
        old = path.read_bytes() if path.is_file() else None
        if old is None or (path in stale and old != new):
            outcome.changes.append(Change(path, old, new, is_support=True))
        elif old.replace(b"\r\n", b"\n") != new:
            message = "This differs from the current version, and is kept. Delete it to renew it."
            outcome.report(SUPPORT_PACKAGE, path, "note", message)
    return outcome


def _shims_for_estimator(folder: Path) -> Iterator[tuple[Path, str]]:
    """Shims that an earlier migration wrote for the other target, and nobody has edited."""
    for path in folder.glob("*/*.py"):
        module = f"{path.parent.name}.{path.stem}"
        written = behind_shim(module) and source_of(module, "estimator")
        if written and path.read_bytes().replace(b"\r\n", b"\n") == written[1].encode():
            yield path, f"tpu_support.{module}"
