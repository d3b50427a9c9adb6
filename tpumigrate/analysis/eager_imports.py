"""Finds the modules that a TensorFlow 1 program may import after it has switched eager mode on."""

from collections.abc import Iterable
from pathlib import Path

from tpumigrate.analysis.project import Project, reachable


def loaded_after_eager(project: Project, tf1_files: Iterable[Path]) -> set[Path]:
    late = set()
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
        early = _loaded_at_once(
            project, [*before, *(programs if evidence.eager_in_function else ())]
        )
        late |= reachable(project.imports, programs) - early - {path}
    return late


def _loaded_at_once(project: Project, starts: list[Path]) -> set[Path]:
    """What importing these files runs, leaving out imports inside functions."""
    seen = set(starts)
    while starts:
        path = starts.pop()
        for imported in project.facts[path].imports:
            if not imported.in_function:
                new = set(project.loaded_by(path, imported.name)) - seen
                seen |= new
                starts += new
    return seen
