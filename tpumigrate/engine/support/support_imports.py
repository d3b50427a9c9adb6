"""Finds the imports of the support package in a project, and the folder that each one means."""

import os
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.project import Project
from tpumigrate.analysis.support_location import home_for
from tpumigrate.config.support import PACKAGE
from tpumigrate.engine.support.bundle import files_loaded_by, text_of
from tpumigrate.files.support_files import is_taken
from tpumigrate.names.spelling import support_name


class SupportImport(NamedTuple):
    importer: Path
    name: str
    """In its canonical form, such as `tpu_support.hparams.HParams`."""
    folder: Path
    """Where Python looks for the package."""
    is_top_level: bool
    """It may be imported as plain `tpu_support`, which means the first one on `sys.path`."""
    is_new: bool
    """This migration adds the import."""


def support_imports(
    project: Project, added: Mapping[Path, Set[str]], existing: Set[Path]
) -> Iterator[SupportImport]:
    """Yield the imports that the files had, and the `added` ones.

    `existing` holds the support folders that are on disk.
    """
    for path, facts in project.facts.items():
        for module in sorted(added.get(path, ())):
            if module.startswith(f"{PACKAGE}."):
                home = home_for(project, path)
                folder = _through_link(home.folder, existing)
                yield SupportImport(path, module, folder, "." not in home.package, is_new=True)
        for imported in facts.imported_names:
            if name := support_name(imported):
                package = imported.removesuffix(name.removeprefix(PACKAGE))
                found = _folder_of(project, path, package)
                if found and (found in existing or (_is_provided(name) and not is_taken(found))):
                    folder = _through_link(found, existing)
                    yield SupportImport(path, name, folder, "." not in package, is_new=False)


def _folder_of(project: Project, path: Path, package: str) -> Path | None:
    """The folder behind `tpu_support`, `..tpu_support` or `a.b.tpu_support`, if in the project."""
    home = home_for(project, path)
    *parents, name = package.lstrip(".").split(".")
    dots = len(package) - len(package.lstrip("."))
    if package == home.package:
        folder: Path | None = home.folder
    elif dots:
        folder = Path(os.path.normpath(path.joinpath(*[".."] * dots, *parents, name)))
    elif parents:
        top = project.layout.folder_named(path, parents[0])
        folder = top and top.joinpath(*parents[1:], name)
    else:
        is_users_own = name == PACKAGE != home.folder.name and not (path.parent / name).is_dir()
        folder = None if is_users_own else path.parent / name
    return folder if folder and project.root in folder.parents and folder.parent.is_dir() else None


def _is_provided(name: str) -> bool:
    return any(text_of(file, "estimator") is not None for file in files_loaded_by(name)[1:])


def _through_link(folder: Path, existing: Set[Path]) -> Path:
    """A symbolic link to another support folder of the project does the job of a forwarder."""
    real = Path(os.path.realpath(folder)) if folder in existing else folder
    return real if real in existing else folder
