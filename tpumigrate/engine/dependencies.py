"""Updates dependency files and notebooks' install lines for what the migrated code needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tpumigrate.codemods.file_rules import FILE_ERROR, NOTEBOOK_SETUP, REQUIREMENTS
from tpumigrate.config.settings import Settings, Target
from tpumigrate.config.support import TRAINER
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.support.bundle import bundle
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.magics import upgrade_magic
from tpumigrate.environment.targets import packages_for, tensorflow_for
from tpumigrate.environment.upgrade import upgrade_file
from tpumigrate.files.change import Change, Edit
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.notebook import Notebook
from tpumigrate.files.selection import Selection
from tpumigrate.findings import Finding
from tpumigrate.names.spelling import is_within


def read_dependency_files(inventory: Inventory) -> list[DependencyFile]:
    """Read the project's dependency files. Failures are added to `inventory.unreadable`."""
    files = []
    for path in inventory.dependency_files:
        try:
            files.append(DependencyFile.decode(path, path.read_bytes()))
        except OSError as error:
            inventory.unreadable.append((path, error.strerror or str(error)))
        except UnicodeDecodeError as error:
            inventory.unreadable.append((path, f"it is not valid {error.encoding.upper()}"))
    return files


def update_dependencies(
    files: Iterable[DependencyFile],
    selection: Selection,
    versions: Mapping[Path, str | None],
    migrated: Mapping[Path, Outcome],
    settings: Settings,
) -> tuple[list[Outcome], list[str]]:
    """Return the edits to the selected dependency files, and the requirements to install.

    `versions` has `tf1` or `tf2` for each source file, and `migrated` what the rules did to it.
    """
    target = settings.target
    upgraded = {
        path: outcome
        for path, outcome in migrated.items()
        if (versions.get(path) == "tf1" or _has_new_api(outcome, target))
        and all(finding.rule != FILE_ERROR.name for finding in outcome.findings)
    }
    outcomes = []
    for file in files:
        below = [outcome for path, outcome in upgraded.items() if file.folder in path.parents]
        if below and selection.includes(file.path) and REQUIREMENTS.is_enabled(settings):
            outcomes.append(_update_file(file, _imports(below), target))
    if not any(outcome.changes for outcome in upgraded.values()):
        return outcomes, []
    return outcomes, [tensorflow_for(target), *_packages(_imports(upgraded.values()), target)]


def update_notebook_setup(notebook: Notebook, imported: set[str], target: Target) -> list[Finding]:
    """Edit the notebook's magics in place. The findings' lines count in its joined code cells."""
    findings = []
    packages = _packages(imported, target)
    for index, magic in enumerate(notebook.magics):
        line = notebook.magic_lines[index]
        notebook.magics[index], messages = upgrade_magic(magic, line, target, packages)
        findings += [NOTEBOOK_SETUP.finding(m.status, m.text, m.line) for m in messages]
    return findings


def _has_new_api(outcome: Outcome, target: Target) -> bool:
    """TensorFlow 2 code that only had a hazard fixed still runs on the release that it did."""
    fixes = {f.rule for f in outcome.findings if f.kind == "api" and f.status == "fixed"}
    trains = target == "keras" and any(is_within(name, TRAINER) for name in outcome.imported)
    return trains or "tf-keras" in fixes or bool(fixes and outcome.imported)


def _imports(outcomes: Iterable[Outcome]) -> set[str]:
    return {name for outcome in outcomes for name in outcome.imported}


def _packages(imported: set[str], target: Target) -> list[str]:
    return packages_for(bundle(imported, target)[1], target)


def _update_file(file: DependencyFile, imported: set[str], target: Target) -> Outcome:
    outcome = Outcome()
    text, messages = upgrade_file(file, target, _packages(imported, target))
    for message in messages:
        outcome.report(REQUIREMENTS, file.path, message.status, message.text, message.line)
    if text != file.text:
        fixes = (finding for finding in outcome.findings if finding.status == "fixed")
        edits = tuple(Edit(fix.line, fix.line + 1, fix) for fix in fixes)
        old, new = file.encode(file.text), file.encode(text)
        outcome.changes.append(Change(file.path, old, new, edits=edits))
    return outcome
