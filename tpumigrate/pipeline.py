"""Find the files, study the project, run the codemods, and gather the result."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from tpumigrate.analysis.knowledge import Knowledge
from tpumigrate.analysis.project import Project
from tpumigrate.analysis.versions import Versions
from tpumigrate.codemods import all_rules
from tpumigrate.codemods.dependencies import update_dependencies
from tpumigrate.codemods.file_rules import FILE_ERROR, REQUIREMENTS, SUPPORT_PACKAGE, SYMBOLIC_LINK
from tpumigrate.files import requirements
from tpumigrate.files.discovery import Inventory, project_root, take_inventory
from tpumigrate.migration import Migration, Outcome
from tpumigrate.names.verdicts import api_name
from tpumigrate.parallel import parallel_map
from tpumigrate.passes import Study, migrate_file, study_file
from tpumigrate.rewriting.suppression import selects
from tpumigrate.settings import Settings, SettingsError
from tpumigrate.support.bundle import bundle
from tpumigrate.support.home import PACKAGE, home_for
from tpumigrate.support.install import add_support
from tpumigrate.surveys import surveys_for

Progress = Callable[[Iterator[Any], int, str], Iterable[Any]]
"""Wraps results as they arrive, given their number and a label."""


def _silent(results: Iterator[Any], _length: int, _label: str) -> Iterable[Any]:
    return results


def absolute(path: Path) -> Path:
    """With links resolved, except a last one to a file, which is never written through."""
    return path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name


def migrate_paths(
    paths: Iterable[Path], settings: Settings, progress: Progress = _silent
) -> Migration:
    _check_selectors(settings)
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for path in map(absolute, paths):
        by_root[project_root(path)].append(path)
    migration = Migration(settings.target, roots=list(by_root))
    for root, asked in by_root.items():
        _Run(root, asked, take_inventory(root, asked), settings, {}).add_to(migration, progress)
    return _tidied(migration)


def migrate_alone(data: bytes, name: str, settings: Settings) -> Migration:
    """Migrate code that is a project of one file, and is not on disk."""
    _check_selectors(settings)
    path = Path.cwd() / name
    migration = Migration(settings.target, roots=[path.parent])
    inventory = Inventory(sources=[path])
    _Run(path.parent, [path], inventory, settings, {path: data}).add_to(migration, _silent)
    return _tidied(migration)


def _check_selectors(settings: Settings) -> None:
    for selector in (*settings.select, *settings.ignore):
        if not any(selects([selector], rule.name, rule.kind) for rule in all_rules().values()):
            raise SettingsError(f"There is no rule {selector!r}. --list-rules shows them all.")


def _tidied(migration: Migration) -> Migration:
    migration.findings = sorted(set(migration.findings))
    migration.changes = sorted(set(migration.changes), key=lambda change: change.path)
    migration.requirements = list(dict.fromkeys(migration.requirements))
    return migration


class _Run:
    """One project: all of it is studied, and only what was asked for is edited."""

    def __init__(
        self,
        root: Path,
        asked: Sequence[Path],
        inventory: Inventory,
        settings: Settings,
        contents: Mapping[Path, bytes],
    ) -> None:
        self.root, self.asked, self.inventory = root, asked, inventory
        self.settings, self.contents = settings, contents
        self.excluded = GitIgnoreSpec.from_lines(settings.exclude)
        self.own = Outcome()
        self.dependencies = dict(self._read_dependencies())

    def add_to(self, migration: Migration, progress: Progress) -> None:
        settings, sources = self.settings, self.inventory.sources
        all_rules(), api_name("tensorflow.contrib")  # loaded once, before the workers fork
        study = partial(study_file, settings=settings, contents=self.contents)
        results = progress(parallel_map(study, sources, settings.jobs), len(sources), "Reading")
        studies: dict[Path, Study] = dict(zip(sources, results, strict=True))
        knowledge = self._conclude(studies)
        editable = [path for path in sources if self._is_editable(path)]
        programs = knowledge.project.tensorflow_programs
        due = [path for path in editable if path in programs or studies[path].needs_second_pass]
        outcomes = [studies[path].outcome for path in editable]
        del studies
        work = partial(migrate_file, knowledge=knowledge, settings=settings, contents=self.contents)
        results = progress(parallel_map(work, due, settings.jobs), len(due), "Migrating")
        migrated: dict[Path, Outcome] = dict(zip(due, results, strict=True))
        self._report_skipped()
        outcomes += [*migrated.values(), *self._support(knowledge.project, migrated)]
        outcomes += [*self._update_dependencies(knowledge, migrated), self.own]
        for outcome in outcomes:
            migration.changes += outcome.changes
            migration.findings += outcome.findings
        migration.files_read += len(editable)
        if any(outcome.changes for outcome in migrated.values()):
            tensorflow = requirements.TENSORFLOW[settings.target]
            migration.requirements += [tensorflow, *self._packages(migrated.values())]

    def _is_editable(self, path: Path) -> bool:
        if path in self.asked:
            return not self._is_excluded(path)
        return any(path.is_relative_to(top) for top in self.asked) and not self._is_excluded(path)

    def _is_excluded(self, path: Path) -> bool:
        """A pattern may be written from the project, from PATH or from the current folder."""
        bases = (self.root, Path.cwd(), *self.asked) if self.settings.exclude else ()
        return any(
            self.excluded.match_file(spelling)
            for base in bases
            if path != base and path.is_relative_to(base)
            for relative in [path.relative_to(base).as_posix()]
            for spelling in (relative, f"{base.as_posix()}/{relative}")
        )

    def _read_dependencies(self) -> Iterator[tuple[Path, list[str]]]:
        for path in self.inventory.dependency_files:
            try:
                yield path, requirements.read_lines(path)
            except OSError as error:
                self.inventory.unreadable.append((path, error.strerror or str(error)))

    def _conclude(self, studies: dict[Path, Study]) -> Knowledge:
        facts = {path: study.facts for path, study in studies.items() if study.facts}
        pins = {p: list(requirements.pins_in(p, lines)) for p, lines in self.dependencies.items()}
        project = Project(self.root, facts, requirements.pinned_versions(pins))
        versions = Versions(project, self.settings.source)
        answers = {
            survey.name: survey.conclude(
                project, versions, {path: studies[path].survey_facts[survey.name] for path in facts}
            )
            for survey in surveys_for(self.settings.target)
        }
        return Knowledge(project, versions, answers)

    def _report_skipped(self) -> None:
        for path, reason in self.inventory.unreadable:
            if self._is_editable(path):
                self.own.report(FILE_ERROR, path, "manual", f"This could not be read: {reason}.")
        for link in filter(self._is_editable, self.inventory.links):
            leads_out = not self._is_editable(Path(os.path.realpath(link)))
            if leads_out and SYMBOLIC_LINK.is_enabled(self.settings):
                message = f"This link is not followed. Migrate {os.readlink(link)} on its own."
                self.own.report(SYMBOLIC_LINK, link, "note", message)

    def _support(self, project: Project, migrated: dict[Path, Outcome]) -> Iterator[Outcome]:
        existing = filter(self._is_editable, self.inventory.support_folders)
        wanted: dict[Path, set[str]] = {folder: set() for folder in existing}
        for path, outcome in migrated.items():
            names = {name for name in outcome.imported if name.startswith(f"{PACKAGE}.")}
            if names and self.contents:
                message = (
                    f"The result needs `{PACKAGE}`. Migrate it as a file to have that written."
                )
                self.own.report(SUPPORT_PACKAGE, path, "manual", message)
            elif names:
                wanted.setdefault(home_for(project, path).folder, set()).update(names)
        for folder, names in wanted.items():
            yield add_support(folder, names, self.settings.target)

    def _packages(self, outcomes: Iterable[Outcome]) -> list[str]:
        imported = {name for outcome in outcomes for name in outcome.imported}
        target = self.settings.target
        return requirements.packages_for(bundle(imported, target)[1], target)

    def _update_dependencies(
        self, knowledge: Knowledge, migrated: dict[Path, Outcome]
    ) -> Iterator[Outcome]:
        if not REQUIREMENTS.is_enabled(self.settings):
            return
        for path, lines in self.dependencies.items():
            if self._is_editable(path):
                folder = requirements.governed_folder(path)
                below = [source for source in migrated if source.is_relative_to(folder)]
                # TensorFlow 2 code that only had a hazard fixed still runs on its own pin.
                moved = [
                    migrated[source]
                    for source in below
                    if knowledge.versions.of.get(source) == "tf1" or migrated[source].imported
                ]
                packages = self._packages(moved) if moved else []
                yield update_dependencies(path, lines, self.settings.target, bool(moved), packages)
