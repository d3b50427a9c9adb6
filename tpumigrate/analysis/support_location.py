"""Where a file's `tpu_support` must be for that file's imports to find it."""

from dataclasses import dataclass
from pathlib import Path

from tpumigrate.analysis.project import Project
from tpumigrate.config.support import PACKAGE


@dataclass(frozen=True)
class Home:
    folder: Path
    package: str = PACKAGE
    """How the file imports it."""
    either_way: bool = False
    """The file may run as a script or as part of a package, so it must try both."""


def home_for(project: Project, path: Path) -> Home:
    """The file's own imports show what is on `sys.path`; failing that, its importers do."""
    facts, folder = project.facts[path], path.parent
    beside = Home(folder / PACKAGE)
    found = [at for i in facts.imports if (at := project.locate(path, i.name)) and at.file != path]
    tops = [location.top for location in found if location.top]
    if any(top.parent == folder for top in tops) or path.suffix == ".ipynb":
        return beside
    if own := _own_package(project, path, tops):
        return own
    if any(imported.name.startswith(".") for imported in facts.imports):
        return _relative(project, folder)
    incoming = project.imported_as.get(path, set())
    in_package = _own_package(project, path, list(incoming))
    by_bare_name = path in incoming
    if by_bare_name and not in_package:
        return beside
    if not (facts.is_script or by_bare_name):
        if in_package:
            return in_package
        if path.name == "__init__.py" or project.importers[path]:
            return _relative(project, folder)
    if path.suffix == ".py" and (in_package or project.layout.is_package(folder) or tops):
        return Home(folder / PACKAGE, either_way=True)
    return beside


def _own_package(project: Project, path: Path, tops: list[Path]) -> Home | None:
    around = [top for top in tops if top in path.parents]
    if not around:
        return None
    top = max(around)
    return Home(top / PACKAGE, f"{top.name}.{PACKAGE}")


def _relative(project: Project, folder: Path) -> Home:
    dots = "."
    # The root's own `__init__.py` is often a leftover, with the root itself on `sys.path`.
    while project.layout.is_package(folder.parent) and folder.parent != project.root:
        folder, dots = folder.parent, dots + "."
    return Home(folder / PACKAGE, dots + PACKAGE)
