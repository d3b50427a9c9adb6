"""Finds the modules that a TensorFlow 1 program may import after it has switched eager mode on."""

from collections.abc import Iterable
from pathlib import Path

from tpumigrate.analysis.project import Project, reachable


def loaded_after_eager(project: Project, tf1_files: Iterable[Path]) -> set[Path]:
    late, at_once = set(), _ImportsAtTheTop(project)
    for path in tf1_files:
        evidence = project.facts[path].evidence
        if evidence.eager_line is None:
            continue
        before = [
            loaded
            for imported in project.facts[path].imports
            if not imported.in_function
            and (evidence.eager_in_function or imported.line < evidence.eager_line)
            for loaded in project.loaded_by(path, imported.name)
        ]
        programs = reachable(project.importers, [path])
        early = reachable(at_once, [*before, *(programs if evidence.eager_in_function else ())])
        late |= reachable(project.imports, programs) - early - {path}
    return late


class _ImportsAtTheTop(dict[Path, set[Path]]):
    """The import graph without the imports inside functions, filled in as it is read."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def __missing__(self, path: Path) -> set[Path]:
        project, facts = self._project, self._project.facts[path]
        if any(in_function for _, in_function, _ in facts.import_sites):
            names = (each.name for each in facts.imports if not each.in_function)
            self[path] = {file for name in names for file in project.loaded_by(path, name)}
        else:
            self[path] = project.imports[path]
        return self[path]
