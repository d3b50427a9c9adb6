"""Brings a dependency file, or a notebook's `pip` lines, in line with the migrated code."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.requirements import Requirement

from tpumigrate.codemods.file_rules import NOTEBOOK_SETUP, REQUIREMENTS
from tpumigrate.config.settings import Settings, Target
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.support.bundle import bundle
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.requirements import (
    TARGET_RELEASE,
    TENSORFLOW,
    TENSORFLOW_PACKAGES,
    Pin,
    encode_lines,
    is_requirements_list,
    packages_for,
    pins_in,
    read_lines,
)
from tpumigrate.files.change import Change
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.notebook import Notebook
from tpumigrate.files.selection import Selection
from tpumigrate.findings import Finding, Status

# A release of each that installs beside the target; a pin that admits it is fine.
_COMPANIONS = {
    "estimator": {
        "tensorflow-estimator": "2.15.0", "tensorboard": "2.15.2", "keras": "2.15.0",
        "numpy": "1.26.4", "protobuf": "4.25.3", "tensorflow-hub": "0.15.0",
        "tensorflow-probability": "0.23.0", "tensorflow-text": "2.15.0", "tf-slim": "1.1.0",
    },
    "keras": {"numpy": "2.1.3", "tensorflow-hub": "0.16.1", "tf-slim": "1.1.0"},
}  # fmt: skip
_MUST_MATCH_TENSORFLOW = {
    "tensorboard",
    "keras",
    "protobuf",
    "tensorflow-probability",
    "tensorflow-text",
}
_OLD_NOTEBOOK_PIN = re.compile(r"""(["']?)tensorflow(?:[-_]gpu)?(?:==1\.[\w.*]+|<2[\d.]*)\1""")


def read_dependency_files(inventory: Inventory) -> list[DependencyFile]:
    """Read the project's dependency files. Failures are added to `inventory.unreadable`."""
    files = []
    for path in inventory.dependency_files:
        try:
            files.append(DependencyFile(path, read_lines(path)))
        except OSError as error:
            inventory.unreadable.append((path, error.strerror or str(error)))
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
        if versions.get(path) == "tf1" or _has_new_api(outcome)
    }
    outcomes = []
    for file in files:
        below = [outcome for path, outcome in upgraded.items() if file.folder in path.parents]
        if below and selection.includes(file.path) and REQUIREMENTS.is_enabled(settings):
            outcomes.append(
                _update_file(file.path, file.lines, target, _packages(_imports(below), target))
            )
    if not any(outcome.changes for outcome in upgraded.values()):
        return outcomes, []
    return outcomes, [TENSORFLOW[target], *_packages(_imports(upgraded.values()), target)]


def _has_new_api(outcome: Outcome) -> bool:
    """TensorFlow 2 code that only had a hazard fixed still runs on the release that it did."""
    return bool(outcome.imported) and any(
        finding.kind == "api" and finding.status == "fixed" for finding in outcome.findings
    )


def _imports(outcomes: Iterable[Outcome]) -> set[str]:
    return {name for outcome in outcomes for name in outcome.imported}


def _packages(imported: set[str], target: Target) -> list[str]:
    return packages_for(bundle(imported, target)[1], target)


def _update_file(path: Path, lines: list[str], target: Target, packages: list[str]) -> Outcome:
    """For a file that governs code which now needs the target TensorFlow, and `packages`."""
    outcome = Outcome()
    pins = list(pins_in(path, lines))
    tensorflow = [pin for pin in pins if pin.name in TENSORFLOW_PACKAGES]
    stale = [pin for pin in tensorflow if _is_stale(pin, target)]
    listed = {pin.name for pin in pins}
    missing = [package for package in packages if Requirement(package).name not in listed]
    if stale:
        _report_companions(outcome, path, pins, target)
    if not is_requirements_list(path):
        for pin in stale:
            wanted = ", ".join(f"`{name}`" for name in [_wanted(pin, target), *missing])
            outcome.report(REQUIREMENTS, path, "manual", f"Require {wanted} here.", pin.line)
        return outcome
    new = list(lines)
    for pin in stale:
        line, wanted = new[pin.line - 1], _wanted(pin, target)
        new[pin.line - 1] = line[: pin.span[0]] + wanted + line[pin.span[1] :]
        outcome.report(REQUIREMENTS, path, "fixed", f"This is now `{wanted}`.", pin.line)
        if "--hash" in "".join(lines):
            message = "Its hashes are those of the old release. Lock this file again."
            outcome.report(REQUIREMENTS, path, "manual", message, pin.line)
    if missing and (tensorflow or path.name == "requirements.txt"):
        ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        if new and not new[-1].endswith("\n"):
            new.append(ending)
        new += [package + ending for package in missing]
        message = f"The result also needs {', '.join(f'`{name}`' for name in missing)}."
        outcome.report(REQUIREMENTS, path, "fixed", message, max(1, len(lines)))
    if new != lines:
        outcome.changes.append(Change(path, encode_lines(lines), encode_lines(new)))
    return outcome


def _is_stale(pin: Pin, target: Target) -> bool:
    """Whether pip could choose a release that the result does not run on."""
    allowed = Requirement(TENSORFLOW[target]).specifier
    releases = [
        f"{major}.{minor}.{patch}" for major in (1, 2) for minor in range(24) for patch in (0, 1)
    ]
    admitted = list(pin.versions.filter(releases))
    newest_fits = bool(admitted) and allowed.contains(admitted[-1])
    open_ended = pin.versions.contains(TARGET_RELEASE[target]) and pin.written_for != "tf1"
    fits = newest_fits or (target == "keras" and open_ended)
    return not fits or pin.written_for == "tf1" or pin.name in ("tensorflow-gpu", "tf-nightly")


def _wanted(pin: Pin, target: Target) -> str:
    # `tensorflow` has included GPU support since 2.1, and `tensorflow-gpu` no longer installs.
    return TENSORFLOW[target].replace("tensorflow", pin.name if "cpu" in pin.name else "tensorflow")


def _report_companions(outcome: Outcome, path: Path, pins: list[Pin], target: Target) -> None:
    for pin in pins:
        release = _COMPANIONS[target].get(pin.name)
        if release and not pin.versions.contains(release):
            advice = f"Allow {release}, which installs beside the new TensorFlow."
        elif pin.name == "tensorflow-estimator" and target == "keras":
            advice = "Remove it: nothing uses it now."
        elif not release and pin.name in _MUST_MATCH_TENSORFLOW and not pin.versions.contains("99"):
            advice = "Remove its upper limit, so that pip can match it to the new TensorFlow."
        else:
            continue
        message = f"`{pin.name}{pin.versions}` was chosen for the old TensorFlow. {advice}"
        outcome.report(REQUIREMENTS, path, "manual", message, pin.line)


def update_notebook_setup(notebook: Notebook, imported: set[str], target: Target) -> list[Finding]:
    """Edits the notebook's magics. The findings are placed in its joined text."""
    findings = []
    wanted = " ".join(
        f'"{requirement}"' for requirement in [TENSORFLOW[target], *_packages(imported, target)]
    )

    def report(index: int, status: Status, message: str) -> None:
        line = notebook.magic_lines[index]
        findings.append(Finding("", line, 1, NOTEBOOK_SETUP.name, "file", status, message))

    for index, magic in enumerate(notebook.magics):
        new = re.sub(r"^%tensorflow_version\s+1[\w.]*", f"%pip install {wanted}", magic)
        if re.search(r"pip3? install", magic):
            new = _OLD_NOTEBOOK_PIN.sub(wanted, new)
        if new != magic:
            notebook.magics[index] = new
            report(index, "fixed", f"This now installs {wanted}.")
        elif magic.lstrip().startswith("%%") and re.search(r"import tensorflow|tf\.contrib", magic):
            message = (
                "This cell holds TensorFlow code as text. Save it as a file, and migrate that."
            )
            report(index, "manual", message)
    return findings
