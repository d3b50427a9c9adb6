"""What the migrated files need around them: support modules and packages."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tpumigrate.analysis.knowledge import Knowledge
from tpumigrate.codemods.dependencies import update_dependencies
from tpumigrate.codemods.file_rules import SUPPORT_PACKAGE
from tpumigrate.files import requirements
from tpumigrate.migration import Outcome
from tpumigrate.settings import Target
from tpumigrate.support.bundle import bundle
from tpumigrate.support.home import PACKAGE, home_for
from tpumigrate.support.install import add_support


class Completion:
    def __init__(self, knowledge: Knowledge, migrated: dict[Path, Outcome], target: Target) -> None:
        self._project, self._target = knowledge.project, target
        self._support = {
            path: names
            for path, outcome in migrated.items()
            if (names := {name for name in outcome.imported if name.startswith(f"{PACKAGE}.")})
        }
        # TensorFlow 2 code that only had a hazard fixed still runs on the release that it did.
        self._retargeted = {
            path: outcome
            for path, outcome in migrated.items()
            if knowledge.versions.of.get(path) == "tf1"
            or any(
                f.kind == "api" and f.status == "fixed"
                for f in outcome.findings
                if outcome.imported
            )
        }

    def support_files(self, existing: Iterable[Path]) -> Iterator[Outcome]:
        wanted: dict[Path, set[str]] = {folder: set() for folder in existing}
        for path, names in self._support.items():
            wanted.setdefault(home_for(self._project, path).folder, set()).update(names)
        return (add_support(folder, names, self._target) for folder, names in wanted.items())

    def missing_support(self) -> Outcome:
        """For code that is not on disk, and so has nowhere to put support files."""
        outcome = Outcome()
        for path in self._support:
            message = f"The result needs `{PACKAGE}`. Migrate it as a file to have that written."
            outcome.report(SUPPORT_PACKAGE, path, "manual", message)
        return outcome

    def dependency_files(self, contents: Mapping[Path, list[str]]) -> Iterator[Outcome]:
        for path, lines in contents.items():
            folder = requirements.governed_folder(path)
            if below := [o for file, o in self._retargeted.items() if folder in file.parents]:
                yield update_dependencies(path, lines, self._target, self._packages(below))

    def to_install(self) -> list[str]:
        if not any(outcome.changes for outcome in self._retargeted.values()):
            return []
        return [requirements.TENSORFLOW[self._target], *self._packages(self._retargeted.values())]

    def _packages(self, outcomes: Iterable[Outcome]) -> list[str]:
        imported = {name for outcome in outcomes for name in outcome.imported}
        return requirements.packages_for(bundle(imported, self._target)[1], self._target)
