"""Updates dependency files, and reports scripts that set up more."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tpumigrate.codemods.file_rules import REQUIREMENTS, SETUP_SCRIPT
from tpumigrate.config.settings import Settings
from tpumigrate.editing.suppression import Suppressions
from tpumigrate.engine.dependency_reading import included_files, read_script
from tpumigrate.engine.migrated_code import MigratedCode
from tpumigrate.engine.migration import Outcome
from tpumigrate.environment.dependency import required
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.setup_scripts import check_setup_script
from tpumigrate.environment.upgrade import upgrade_file
from tpumigrate.files.change import Change, Edit
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.selection import Selection

_NOT_FOLLOWED = "This is no file of the project's, so its pins were not checked."


def update_dependencies(
    inventory: Inventory,
    files: Sequence[DependencyFile],
    selection: Selection,
    code: MigratedCode,
    migrated: Mapping[Path, Outcome],
    settings: Settings,
) -> Iterator[Outcome]:
    """A `setup.py` is also a source file. What the rules changed in it moves out of `migrated`."""
    for file in files:
        if file.folder not in code.folders or not selection.includes(file.path):
            continue
        earlier = migrated[file.path].changes if file.path in migrated else []
        file = file.with_content(earlier[0].new) if earlier else file
        allowed = Suppressions(file.text, is_python=False)
        if not allowed.allow(REQUIREMENTS, settings):
            continue
        lines = (pin.line for pin in file.dependencies)
        ignored = {line for line in lines if not allowed.allow(REQUIREMENTS, settings, [line])}
        beside = [file, *(other for other in files if other.folder == file.folder)]
        platform = code.platform(settings.hardware, beside)
        text, messages = upgrade_file(file, platform, _packages(file, files, code), ignored)

        outcome = Outcome()
        for message in messages:
            outcome.report(REQUIREMENTS, file.path, message.status, message.text, message.line)
        for include, path in included_files(file, inventory.root):
            if path is None:
                outcome.report(REQUIREMENTS, file.path, "note", _NOT_FOLLOWED, include.line)
        if text != file.text:
            fixes = (finding for finding in outcome.findings if finding.status == "fixed")
            edits = tuple(Edit(fix.line, fix.line + 1, fix) for fix in fixes)
            change = earlier.pop() if earlier else Change(file.path, file.encode(file.text), b"")
            edits = tuple(sorted(change.edits + edits))
            outcome.changes.append(replace(change, new=file.encode(text), edits=edits))
        yield outcome


def report_setup_scripts(
    inventory: Inventory,
    files: Sequence[DependencyFile],
    selection: Selection,
    code: MigratedCode,
    settings: Settings,
) -> Outcome:
    """A dependency file with no code in its folder, as in `docker/`, counts as such a script."""
    outcome = Outcome()
    if not (code.outcomes and SETUP_SCRIPT.is_enabled(settings)):
        return outcome
    platform = code.platform(settings.hardware, [f for f in files if f.folder in code.folders])
    paths = {*inventory.setup_scripts, *(file.path for file in files)}
    with_source = code.source_folders()
    paths -= {file.path for file in files if file.folder in with_source}
    for path in filter(selection.includes, paths):
        if script := read_script(path):
            allowed = Suppressions(script.text, is_python=False)
            found = check_setup_script(path, script.text, platform, path.parent in code.folders)
            for line, status, text in found:
                if allowed.allow(SETUP_SCRIPT, settings, [line]):
                    outcome.report(SETUP_SCRIPT, path, status, text, line)
    return outcome


def _packages(
    file: DependencyFile, files: Sequence[DependencyFile], code: MigratedCode
) -> list[str]:
    """What to add to a file, leaving out what belongs in the files that it includes."""
    included = [p for other in files if file.path in other.reached_from for p in other.dependencies]
    required_there = [pin for pin in included if not pin.is_optional]
    if any(pin.is_tensorflow for pin in required_there):
        return []
    names = {pin.name for pin in required_there}
    return [each for each in code.packages(file.folder) if required(each).name not in names]
