"""Decides which TensorFlow each file was written for, and records why.

A wrong guess changes results without an error, so conflicting evidence decides nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.eager_imports import loaded_after_eager
from tpumigrate.analysis.evidence import DIMENSION_VALUE, EAGER_HABIT, Evidence
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.config.pin import Pin
from tpumigrate.config.settings import Source, Version
from tpumigrate.files.version_record import Entry

_NAMES: dict[Version, str] = {"tf1": "TensorFlow 1", "tf2": "TensorFlow 2"}

_Below = dict[tuple[Path, Path], set[Version]]
"""The versions of the files at or below a folder, by sub-project and folder."""


class Versions(NamedTuple):
    of: dict[Path, Version | None]
    """None, or no entry, where the version cannot be told."""
    reasons: dict[Path, str]
    """A sentence for each file that uses TensorFlow."""
    runs_with_tf2: set[Path]
    """Files that a TensorFlow 2 program loads, or one that may be such."""
    loaded_after_eager: set[Path]
    """Files that may be imported once a program has switched eager execution on."""
    losing_their_pin: set[Path]
    """Files under an old pin that is raised for the TensorFlow 1 code beside them."""


def decide_versions(
    project: Project, pins: Mapping[Path, Pin], source: Source, remembered: Mapping[Path, Entry]
) -> Versions:
    """`remembered` is what an earlier run decided, from evidence that it then changed."""
    decision = _Decision(project, pins)
    if source == "auto":
        decision.from_own_code()
        decision.from_habits()
        decision.from_imports(project.tensorflow_files)
        decision.from_surroundings()
    else:
        decision.settle(project.facts, source, f"The source is set to {source}.")
    of = decision.of
    reasons = {p: decision.reasons.get(p, "Nothing shows which.") for p in project.tensorflow_files}
    unsure = decision.maybe_tf2 | decision.undecided_under_tf2_pin()
    tf2_users = reachable(project.importers, decision.of_version("tf2") | unsure)
    tf2_programs = reachable(project.imports, (p for p in tf2_users if of.get(p) != "tf1"))
    if source == "auto":
        for path in project.tensorflow_files.intersection(remembered):
            entry = remembered[path]
            of[path], reasons[path] = entry.version, entry.evidence
            (tf2_programs.add if entry.runs_with_tf2 else tf2_programs.discard)(path)
    tf1_files = [path for path in project.tensorflow_files if of.get(path) == "tf1"]
    after_eager = loaded_after_eager(project, tf1_files)
    return Versions(of, reasons, tf2_programs, after_eager, decision.losing_their_pin(tf1_files))


class _Decision:
    """Its steps go from the strongest evidence to the weakest, and the first to apply decides."""

    def __init__(self, project: Project, pins: Mapping[Path, Pin]) -> None:
        self._project, self._pins = project, pins
        self._evidence = {path: self._evidence_for(path) for path in project.tensorflow_files}
        self.of: dict[Path, Version | None] = {}
        self.reasons: dict[Path, str] = {}
        self.maybe_tf2: set[Path] = set()
        self._isolated: set[Path] = set()
        """Files whose version says nothing about that of other files."""
        self._migrated: set[Path] = set()
        """Files that already run on TensorFlow 2, so that what imports them may too."""

    def settle(self, paths: Iterable[Path], version: Version | None, reason: str) -> None:
        for path in paths:
            if path not in self.of:
                self.of[path], self.reasons[path] = version, reason

    def of_version(self, version: Version) -> set[Path]:
        return {path for path in self._evidence if self.of.get(path) == version} - self._isolated

    def undecided_under_tf2_pin(self) -> set[Path]:
        return {p for p in self._evidence if not self.of.get(p) and self._pin(p).version == "tf2"}

    def losing_their_pin(self, tf1_files: Iterable[Path]) -> set[Path]:
        old = {folder for folder, pin in self._pins.items() if pin.version and not pin.is_a_target}
        raised = old.intersection(map(self._subproject, tf1_files)) if old else old
        return {p for p in self._evidence if self._subproject(p) in raised} if raised else set()

    def from_own_code(self) -> None:
        for path, evidence in self._evidence.items():
            shown = evidence.exclusive
            uses = [f"`{shown[v]}`, which only {_NAMES[v]} has" for v in sorted(shown)]
            if shown.keys() == {"tf1"} and self._looks_half_migrated(path):
                habit = min(evidence.tf2_habits)
                self.settle([path], None, f"It uses {uses[0]}, but also `{habit}`.")
                self.maybe_tf2.add(path)
            elif evidence.is_ambiguous and len(shown) == 1 and self._serves_only_tf2(path):
                reason = f"It uses {uses[0]}, but only TensorFlow 2 code loads it."
                self.settle([path], None, reason)
            elif shown:
                version = next(iter(shown)) if len(shown) == 1 else None
                self.settle([path], version, f"It uses {', and '.join(uses)}.")
                if self._runs_behind_a_switch(path):
                    self._migrated.add(path)
                    self._isolated.add(path)
            elif evidence.keeps_v1_behavior:
                self.settle([path], "tf1", "It switches TensorFlow 2's behaviour off.")
                self._migrated.add(path)
                if self._pin(path).version == "tf2":  # its neighbours may have been running on 2
                    self._isolated.add(path)
            elif evidence.imports_both:
                self.settle([path], None, "It imports both `tensorflow` and `compat.v1`.")

    def _looks_half_migrated(self, path: Path) -> bool:
        """Whether its TensorFlow 1 names may be leftovers in code that runs on 2."""
        habits = self._evidence[path].tf2_habits
        has_several = EAGER_HABIT in habits and len(habits) > 1
        return has_several or (bool(habits) and self._pin(path).version == "tf2")

    def _runs_behind_a_switch(self, path: Path) -> bool:
        """Whether it already runs on 2, in a program that switches v2 behaviour off for it."""
        evidence = self._evidence[path]
        if evidence.exclusive != {"tf1": DIMENSION_VALUE} or evidence.imports_compat != {"v1"}:
            return False
        loaders = reachable(self._project.importers, [path]) & self._evidence.keys()
        is_switched = any(self._evidence[loader].keeps_v1_behavior for loader in loaders)
        return is_switched and self._pin(path).version == "tf2"

    def _serves_only_tf2(self, path: Path) -> bool:
        """Whether it is a library whose TensorFlow 1 names may be in code that never runs."""
        if self._project.facts[path].is_script:
            return False
        if self._shows_tf1(self._project.importers[path]):  # spares most files the whole search
            return False
        loaders = reachable(self._project.importers, [path]) - {path}
        if self._shows_tf1(loaders):
            return False
        shown = [self._evidence[loader] for loader in loaders & self._evidence.keys()]
        is_pinned_to_tf1 = self._pin(path).version == "tf1"
        return any(e.exclusive or (e.tf2_habits and not is_pinned_to_tf1) for e in shown)

    def _shows_tf1(self, paths: Iterable[Path]) -> bool:
        shown = filter(None, map(self._evidence.get, paths))
        return any("tf1" in each.exclusive or each.keeps_v1_behavior for each in shown)

    def from_habits(self) -> None:
        """Habits of TensorFlow 2 decide, except in a module that a TensorFlow 1 program loads."""
        project, tf1 = self._project, self.of_version("tf1")
        habits = {
            path: habit
            for path, evidence in self._evidence.items()
            if path not in self.of
            if (
                habit := "compat.v2"
                if evidence.imports_compat == {"v2"}
                else min(evidence.tf2_habits, default=None)
            )
        }
        loads_tf1 = reachable(project.importers, tf1)
        in_tf1_program = reachable(project.imports, self._users(tf1, apart_from=habits))
        for path, habit in habits.items():
            if habit == "compat.v2":  # its names mean the same on either version
                self.settle([path], "tf2", "It imports `tensorflow.compat.v2`.")
                self._isolated.update(in_tf1_program & {path})
            elif path in in_tf1_program:
                continue
            elif path in loads_tf1 or self._pin(path).version == "tf1":
                against = "it imports" if path in loads_tf1 else "its dependency file is for"
                self.settle([path], None, f"It uses `{habit}`, but {against} TensorFlow 1 code.")
                self.maybe_tf2.add(path)
            else:
                self.settle([path], "tf2", f"It uses `{habit}`, as TensorFlow 2 code does.")

    def from_imports(self, sources: set[Path]) -> None:
        """A file has the version of those of the `sources` that it is in a program with.

        That is not passed on to a further program, which may only share a helper with them.
        """
        tf1 = self._programs(self.of_version("tf1") & sources)
        tf2 = self._programs(self.of_version("tf2") & sources)
        unsure = self._programs(self.maybe_tf2)
        self.settle(tf1 & tf2, None, "Programs of both versions load it.")
        self.settle(unsure - tf2, None, "A program that may be of either version loads it.")
        self.settle(tf1, "tf1", "It is in one program with TensorFlow 1 code.")
        self.settle(tf2, "tf2", "It is in one program with TensorFlow 2 code.")

    def from_surroundings(self) -> None:
        """The pin and the nearest files decide, if they agree."""
        below: _Below = defaultdict(set)
        for version in _NAMES:
            for path in self.of_version(version):
                self._count(below, path, version)
        for path in self.maybe_tf2:
            self._count(below, path, "tf2")
        for path, evidence in self._evidence.items():
            if "v1" in evidence.imports_compat and self._pin(path).is_a_target:
                self._count(below, path, "tf1")  # an earlier migration changed it and the pin
        undecided = [path for path in self._evidence if path not in self.of]
        for path in undecided:
            hint = self._evidence[path].tf2_hint
            if hint is None or self._evidence[path].needs_a_graph:
                continue
            if "tf1" in self._nearest(path, below)[1] or self._pin(path).version == "tf1":
                self.settle([path], None, f"It uses `{hint}`, among TensorFlow 1 code.")
            else:
                self._count(below, path, "tf2")
        for path in undecided:
            self._from_nearest(path, below)
        self.from_imports(set(undecided))

    def _from_nearest(self, path: Path, below: _Below) -> None:
        pinned = self._pin(path).version
        folder, nearby = self._nearest(path, below)
        is_among_tf1 = pinned == "tf1" or ("tf1" in nearby and pinned is None)
        if self._evidence[path].needs_a_graph and is_among_tf1:
            self.settle([path], "tf1", "It is graph code on `compat.v1`, among TensorFlow 1 code.")
        elif len(nearby | ({pinned} if pinned else set())) > 1:
            self.settle([path], None, "The files around it, or they and the pin, disagree.")
        elif pinned:
            self.settle([path], pinned, f"Its dependency file pins {_NAMES[pinned]}.")
        elif folder and self._is_part_of(path, folder) and self._is_uniform(path, below):
            [version] = nearby
            self.settle([path], version, f"The files around it are {_NAMES[version]}.")

    def _nearest(self, path: Path, below: _Below) -> tuple[Path | None, set[Version]]:
        """The nearest folder around a file that holds decided files, and their versions."""
        top = self._subproject(path)
        found = ((up, below[top, up]) for up in path.parents if (top, up) in below)
        return next(found, (None, set()))

    def _is_uniform(self, path: Path, below: _Below) -> bool:
        top = self._subproject(path)
        return len(below[top, top]) == 1

    def _is_part_of(self, path: Path, folder: Path) -> bool:
        """False for a folder that only happens to be in the same repository."""
        between = path.parents[: path.parents.index(folder)]
        is_in_package = all(map(self._project.layout.is_package, between))
        linked = self._project.imports[path] | self._project.importers[path]
        return is_in_package or any(other in self.of for other in linked)

    def _count(self, below: _Below, path: Path, version: Version) -> None:
        top = self._subproject(path)
        for folder in path.parents:
            if version in below[top, folder]:
                return
            below[top, folder].add(version)

    def _users(self, paths: set[Path], apart_from: Iterable[Path]) -> set[Path]:
        """The paths, and the files that import them other than through those set apart."""
        importers, barred = self._project.importers, {*apart_from, *self.of} - paths
        followed = {path: importers[path] - barred for path in importers}
        return paths | reachable(followed | dict.fromkeys(self._migrated, ()), paths)

    def _programs(self, paths: set[Path]) -> set[Path]:
        users = self._users(paths, apart_from=())
        return users | (reachable(self._project.imports, users) & self._project.tensorflow_files)

    def _subproject(self, path: Path) -> Path:
        """A folder with a dependency file of its own is not governed by those above it."""
        above = path.parents if self._pins else ()
        return next((up for up in above if up in self._pins), self._project.root)

    def _pin(self, path: Path) -> Pin:
        return self._pins.get(self._subproject(path), Pin())

    def _evidence_for(self, path: Path) -> Evidence:
        evidence = self._project.facts[path].evidence
        if path in self._project.uses_reexported:
            evidence = replace(evidence, versions=dict(evidence.versions))
            for name in sorted(self._project.uses_reexported[path]):
                evidence.add_name(name)
        return evidence
