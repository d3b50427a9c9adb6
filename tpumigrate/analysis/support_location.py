"""How a file imports the support package, and the folder in which Python will then look for it."""

from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tpumigrate.analysis.project import Project
from tpumigrate.config.support import FALLBACK_PACKAGE, PACKAGE
from tpumigrate.files.support_files import is_support_folder, is_taken, released_modules
from tpumigrate.names.spelling import is_within

_package_names: WeakKeyDictionary[Project, str] = WeakKeyDictionary()


class Home(NamedTuple):
    """Where one file finds the support package."""

    folder: Path
    """This holds the project's copy of the package, or a forwarder to it."""
    package: str = PACKAGE
    """The name to import it by: `tpu_support`, `bert.tpu_support` or `..tpu_support`."""
    either_way: bool = False
    """The file may run as a script or in a package, so it tries `package` and `.package`."""


def package_name(project: Project) -> str:
    """`tpu_support`, unless that name already means something else in the project."""
    if project not in _package_names:
        is_in_use = (
            project.layout.has_module_named(PACKAGE)
            or any(is_taken(folder / PACKAGE) for folder in project.layout.folders())
            or _imports_unrelated_package(project)
        )
        _package_names[project] = FALLBACK_PACKAGE if is_in_use else PACKAGE
    return _package_names[project]


def _imports_unrelated_package(project: Project) -> bool:
    """Whether a file imports a `tpu_support` that is installed from somewhere else."""
    names = (name for name in project.imported_names if is_within(name, PACKAGE))
    unknown = {name for name in names if released_modules().isdisjoint(name.split(".")[1:2])}
    return any(
        not any(is_support_folder(folder / PACKAGE) for folder in path.parents)
        for path, facts in project.facts.items()
        if unknown and not unknown.isdisjoint(facts.imported_names)
    )


def home_for(project: Project, path: Path) -> Home:
    """Infer what is on `sys.path` from the file's own imports, or else from its importers'."""
    facts, folder, name = project.facts[path], path.parent, package_name(project)
    tops = project.imports_through[path]
    if any(top.parent == folder for top in tops) or path.suffix == ".ipynb":
        return Home(folder / name, name)
    if own := _in_own_package(path, tops, name):
        return own
    if any(imported.startswith(".") for imported in facts.imported_names):
        return _by_relative_import(project, folder, name)
    incoming = project.imported_as.get(path, set())
    in_package = _in_own_package(path, incoming, name)
    by_bare_name = path in incoming
    if by_bare_name and not in_package:
        return Home(folder / name, name)
    if not (facts.is_script or by_bare_name):
        if in_package:
            return in_package
        if path.name == "__init__.py" or project.importers[path]:
            return _by_relative_import(project, folder, name)
    may_be_imported = bool(in_package or project.layout.is_package(folder) or tops)
    return Home(folder / name, name, either_way=path.suffix == ".py" and may_be_imported)


def _in_own_package(path: Path, tops: set[Path], name: str) -> Home | None:
    """The home in the innermost of these top-level packages that holds the file, if any does."""
    around = [top for top in tops if path.parts[:-1][: len(top.parts)] == top.parts]
    if not around:
        return None
    top = max(around)
    return Home(top / name, f"{top.name}.{name}")


def _by_relative_import(project: Project, folder: Path, name: str) -> Home:
    dots = "."
    # The root's own `__init__.py` is often a leftover, with the root itself on `sys.path`.
    while project.layout.is_package(folder.parent) and project.root in folder.parent.parents:
        folder, dots = folder.parent, dots + "."
    return Home(folder / name, dots + name)
