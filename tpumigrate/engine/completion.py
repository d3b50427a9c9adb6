"""What the migrated files need around them: support modules and packages."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tpumigrate.analysis.context import ProjectContext
from tpumigrate.config.settings import Target
from tpumigrate.engine.dependencies import update_dependencies
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.support.bundle import bundle
from tpumigrate.environment import requirements


class Completion:
    def __init__(
        self, knowledge: ProjectContext, migrated: dict[Path, Outcome], target: Target
    ) -> None:
        self._target = target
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
