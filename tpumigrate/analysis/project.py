"""The project as a whole: who imports whom, and what each module passes on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from tpumigrate.analysis.facts import Facts
from tpumigrate.analysis.layout import Layout, Location
from tpumigrate.analysis.module import Reexports
from tpumigrate.names.spelling import is_tensorflow

Graph = Mapping[Path, Iterable[Path]]


def reachable(graph: Graph, starts: Iterable[Path]) -> set[Path]:
    """The starts and everything that they lead to."""
    seen: set[Path] = set()
    latest = set(starts)
    while latest:  # operations on whole sets reuse the hashes, which paths are slow to give
        seen |= latest
        latest = set[Path]().union(*map(graph.__getitem__, latest)) - seen
    return seen


class Project:
    def __init__(self, root: Path, facts: dict[Path, Facts]) -> None:
        self.root, self.facts = root, facts
        self.layout = Layout(root, facts)
        self.imported_names = self.imported_by(facts)
        self.imports: dict[Path, set[Path]] = {path: set() for path in facts}
        self.importers: dict[Path, set[Path]] = {path: set() for path in facts}
        self.imported_as: dict[Path, set[Path]] = defaultdict(set)
        """For each file, the top folders or files that absolute imports reach it through."""
        self.imports_through: dict[Path, set[Path]] = {}
        """For each file, the top folders or files through which it reaches the others."""
        self.reexports_in_use: dict[Path, set[str]] = defaultdict(set)
        """For each file, its TensorFlow aliases that other files use."""
        self.uses_reexported: dict[Path, set[str]] = defaultdict(set)
        """For each file, the TensorFlow names that it reaches through other files."""
        self._alias_names = self._names_that_may_lead_to_tensorflow()
        used = frozenset[str]().union(*(each.other_imported_names for each in facts.values()))
        may_be_reexported = {n for n in used if not self._alias_names.isdisjoint(n.split("."))}
        for path in facts:
            self._link(path)
            self._link_reexports(path, facts[path].other_imported_names & may_be_reexported)
        self.tensorflow_files = {
            path for path in facts if facts[path].imports_tensorflow or path in self.uses_reexported
        }
        self.tensorflow_programs = self.programs_with(self.tensorflow_files)
        """Every file that runs in one process with TensorFlow."""

    def locate(self, importer: Path, name: str) -> Location | None:
        return self.layout.locate(importer, name)

    def imported_by(self, paths: Iterable[Path]) -> set[str]:
        """The dotted names that these files' own imports ask for."""
        return set[str]().union(*(self.facts[path].imported_names for path in paths))

    def reexports(self, path: Path) -> Reexports | None:
        return partial(self._follow, path) if path in self.uses_reexported else None

    def program_of(self, path: Path) -> set[Path]:
        """The file, and those that may run in one process with it."""
        return self.programs_with([path])

    def programs_with(self, paths: Iterable[Path]) -> set[Path]:
        """Every file that can run in one process with one of these."""
        return reachable(self.imports, reachable(self.importers, paths))

    def loaded_by(self, path: Path, name: str) -> list[Path]:
        """The project's files that importing a name runs."""
        location = self.locate(path, name)
        return [*location.packages, location.file] if location else []

    def _names_that_may_lead_to_tensorflow(self) -> set[str]:
        exports = {item for facts in self.facts.values() for item in facts.exports.items()}
        names = {name for name, target in exports if is_tensorflow(target)}
        while new := {n for n, t in exports if not names.isdisjoint(t.split("."))} - names:
            names |= new
        return names

    def _link(self, path: Path) -> None:
        loaded, tops = self.imports[path], self.imports_through.setdefault(path, set())
        for name in self.facts[path].imported_names:
            if location := self.locate(path, name):
                loaded.update(location.packages, [location.file])
                if location.top:
                    self.imported_as[location.file].add(location.top)
                    if location.file is not path:  # both are keys of `facts`; `!=` is slow
                        tops.add(location.top)
        loaded.discard(path)
        for file in loaded:
            self.importers[file].add(path)

    def _link_reexports(self, path: Path, names: Iterable[str]) -> None:
        for name in names:
            trail: list[tuple[Path, str]] = []
            if target := self._follow(path, name, trail):
                self.uses_reexported[path].add(target)
                for exporter, identifier in trail:
                    self.reexports_in_use[exporter].add(identifier)

    def _follow(
        self, path: Path, name: str, trail: list[tuple[Path, str]] | None = None
    ) -> str | None:
        """The TensorFlow name behind a name of the project's, if there is one."""
        if is_tensorflow(name):
            return name if trail else None
        if self._alias_names.isdisjoint(name.split(".")):
            return None
        location = self.locate(path, name)
        if location is None or not location.attributes:
            return None
        trail = [] if trail is None else trail
        identifier, *rest = location.attributes
        if (location.file, identifier) in trail:
            return None
        trail.append((location.file, identifier))
        facts = self.facts[location.file]
        if identifier in facts.exports:
            candidates = [facts.exports[identifier]]
        else:
            stars = (each for each in facts.imported_names if each.endswith("*"))
            candidates = [star[:-1] + identifier for star in stars if not is_tensorflow(star)]
        followed = (self._follow(location.file, ".".join([c, *rest]), trail) for c in candidates)
        return next(filter(None, followed), None)
