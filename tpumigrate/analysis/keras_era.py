"""Whether a file's Keras code was written for TensorFlow 1."""

from pathlib import Path

from tpumigrate.analysis.project import Project, reachable
from tpumigrate.analysis.versions import Versions


def runs_as_tf1(project: Project, versions: Versions, path: Path) -> bool:
    """A module that imports only Keras has the version of the modules that load it."""
    if version := versions.of.get(path):
        return version == "tf1"
    loaders = reachable(project.importers, [path])
    return {versions.of.get(loader) for loader in loaders} - {None} == {"tf1"}
