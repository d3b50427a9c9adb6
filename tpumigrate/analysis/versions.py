"""Decides which files are TensorFlow 1, and which of them may switch v2 behaviour off."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from tpumigrate.analysis.evidence import Evidence
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.config.settings import Source, Version

VERSIONS: tuple[Version, Version] = ("tf1", "tf2")


@dataclass(frozen=True)
class Versions:
    of: dict[Path, Version | None]
    """None, or no entry, where the version cannot be told."""
    runs_with_tf2: set[Path]
    """Files that a TensorFlow 2 program loads."""
    loaded_after_eager: set[Path]
    """Files that may be imported once a program has switched eager execution on."""


def decide_versions(project: Project, source: Source) -> Versions:
    decision = _Decision(project, source)
    return Versions(decision.of, decision.runs_with_tf2(), decision.loaded_after_eager())


class _Decision:
    """Evidence counts in this order: `--source`, the file, its neighbours, pins, the rest."""

    def __init__(self, project: Project, source: Source) -> None:
        self._project = project
        self._evidence = {path: self._evidence_for(path) for path in project.tensorflow_files}
        self.of: dict[Path, Version | None] = {}
        if source == "auto":
            self._decide()
        else:
            self.of = dict.fromkeys(project.facts, source)

    def runs_with_tf2(self) -> set[Path]:
        users = reachable(self._project.importers, self._tensorflow_files("tf2"))
        programs = (path for path in users if self.of.get(path) != "tf1")
        return reachable(self._project.imports, programs)

    def _evidence_for(self, path: Path) -> Evidence:
        evidence = self._project.facts[path].evidence
        if path in self._project.uses_reexported:
            evidence = replace(evidence, versions=set(evidence.versions))
            for name in self._project.uses_reexported[path]:
                evidence.add_name(name)
        return evidence

    def _tensorflow_files(self, version: Version) -> list[Path]:
        return [path for path in self._evidence if self.of.get(path) == version]

    def _pinned(self, path: Path) -> Version | None:
        pins = self._project.pinned
        return cast("Version | None", next((pins[up] for up in path.parents if up in pins), None))

    def _decide(self) -> None:
        evidence = self._evidence
        migrated = [path for path in evidence if evidence[path].keeps_v1_behavior]
        for path, shown in evidence.items():
            if shown.version or shown.versions:
                self.of[path] = shown.version
        # Under a TensorFlow 2 pin, the neighbours of migrated code have been running on 2.
        self._settle((path for path in migrated if self._pinned(path) != "tf2"), "tf1")
        isolated = {path for path in migrated if path not in self.of}
        self._spread(isolated)
        decided_versions = {self.of[path] for path in evidence if path in self.of}
        self._settle(isolated, "tf1")
        for path in evidence.keys() - self.of.keys():
            if pinned := self._pinned(path):
                self.of[path] = pinned
        self._settle((path for path in evidence if evidence[path].looks_like_tf2), "tf2")
        self._spread(isolated)
        decided_versions = decided_versions or {
            self.of[path] for path in evidence if path in self.of
        }
        if len(decided_versions) == 1:
            self._settle(evidence, decided_versions.pop())

    def _settle(self, paths: Iterable[Path], version: Version | None) -> None:
        for path in paths:
            self.of.setdefault(path, version)

    def _spread(self, isolated: set[Path]) -> None:
        """Give each undecided file the version of what it imports or is imported by.

        The `isolated` files neither take a version from their neighbours nor pass theirs on.
        """
        project = self._project
        while True:
            reached = []
            for version in VERSIONS:
                known = [p for p, v in self.of.items() if v == version and p not in isolated]
                # A helper without TensorFlow says nothing about the others that import it.
                below = reachable(project.imports, known) & project.tensorflow_files
                reached.append((below | reachable(project.importers, known)) - self.of.keys())
            tf1, tf2 = reached
            if not (tf1 | tf2) - isolated:
                return
            self._settle((tf1 & tf2) - isolated, None)
            self._settle(tf1 - isolated, "tf1")
            self._settle(tf2 - isolated, "tf2")

    def loaded_after_eager(self) -> set[Path]:
        project, late = self._project, set()
        for path, evidence in self._evidence.items():
            if evidence.eager_line is None or self.of.get(path) != "tf1":
                continue
            before = [
                loaded
                for imported in project.facts[path].imports
                if not imported.in_function
                and (evidence.eager_in_function or imported.line < evidence.eager_line)
                for loaded in project.loaded_by(path, imported.name)
            ]
            programs = reachable(project.importers, [path])
            loaded = self._loaded_at_once(
                [*before, *(programs if evidence.eager_in_function else ())]
            )
            late |= reachable(project.imports, programs) - loaded - {path}
        return late

    def _loaded_at_once(self, starts: list[Path]) -> set[Path]:
        """What importing these files runs, leaving out imports inside functions."""
        project, seen = self._project, set(starts)
        while starts:
            path = starts.pop()
            for imported in project.facts[path].imports:
                if not imported.in_function:
                    new = set(project.loaded_by(path, imported.name)) - seen
                    seen |= new
                    starts += new
        return seen
