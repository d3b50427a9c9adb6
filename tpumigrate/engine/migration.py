"""The result of a migration, before anything is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from tpumigrate.config.rules import RuleInfo
from tpumigrate.config.settings import Hardware, Target, Version
from tpumigrate.files.change import Change
from tpumigrate.findings import Finding, Status, display_path

if TYPE_CHECKING:
    from tpumigrate.engine.programs import Programs

_IN_ORDER = attrgetter(*(each.name for each in fields(Finding)))  # quicker than their own `<`


@dataclass
class Outcome:
    """What one step of the pipeline adds to a migration."""

    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    imported: set[str] = field(default_factory=set)
    """Modules that the changes import."""
    while_writing: list[Change] = field(default_factory=list)

    def report(
        self,
        rule: RuleInfo,
        path: Path,
        status: Status,
        message: str,
        line: int = 1,
        column: int = 1,
    ) -> None:
        finding = Finding(display_path(path), line, column, rule.name, rule.kind, status, message)
        self.findings.append(finding)


@dataclass(frozen=True)
class FileVersion:
    """The TensorFlow that a file was taken to be written for, or None, and why."""

    path: str
    version: Version | None
    evidence: str


@dataclass(frozen=True)
class RemainingName:
    """A name that `--native` leaves under `compat.v1`, in the places where one reason holds."""

    name: str
    count: int
    why: str
    step: str
    """What would remove it."""
    files: tuple[str, ...]


@dataclass
class Installation:
    """What one project needs in order to run."""

    steps: dict[Hardware, list[list[str | Path]]] = field(default_factory=dict)
    """The arguments of each `pip install`. A path is absolute."""
    hardware: Hardware | None = None
    """The one that was asked for, or that the project's own pins are for."""
    requirements: list[str] = field(default_factory=list)
    programs: "Programs | None" = field(default=None, compare=False, repr=False)
    """To plan the same for one script alone."""


@dataclass
class Migration:
    target: Target
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    """TensorFlow, and the packages that the changes themselves need, as pip takes them."""
    roots: list[Path] = field(default_factory=list)
    """The folder of each project that was analysed."""
    files_read: int = 0
    versions: list[FileVersion] = field(default_factory=list)
    """For each selected file that uses TensorFlow."""
    while_writing: list[Change] = field(default_factory=list)
    """Files that are in place only while the changes are written, for a run that is killed."""
    installations: list[Installation] = field(default_factory=list)
    compat_v1: list[RemainingName] | None = None
    """Most frequent first. None without `native`."""

    def add(self, outcomes: Sequence[Outcome], installation: Installation, files_read: int) -> None:
        findings = {finding for outcome in outcomes for finding in outcome.findings}
        changes = {change for outcome in outcomes for change in outcome.changes}
        self.findings = sorted(findings.union(self.findings), key=_IN_ORDER)
        self.changes = sorted(changes.union(self.changes), key=lambda change: change.path.parts)
        self.while_writing += (change for outcome in outcomes for change in outcome.while_writing)
        self.requirements = list(dict.fromkeys(self.requirements + installation.requirements))
        self.installations.append(installation)
        self.files_read += files_read

    @property
    def install(self) -> dict[Hardware, list[list[str]] | None]:
        """The arguments of each `pip install`, to be run at the first project's root.

        None where pip cannot install the target's TensorFlow.
        """
        plan = {each: self.install_steps(each, self.roots[0]) for each in get_args(Hardware)}
        return {**plan, "tpu": plan["tpu"] if self.target == "keras" else None}

    @property
    def hardware(self) -> Hardware | None:
        return next((each.hardware for each in self.installations if each.hardware), None)

    def install_steps(self, hardware: Hardware, folder: Path) -> list[list[str]]:
        """To be run in `folder`."""
        steps = (step for each in self.installations for step in each.steps.get(hardware, ()))
        return [
            [os.path.relpath(word, folder) if isinstance(word, Path) else word for word in step]
            for step in steps
        ]

    def with_status(self, status: Status) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == status]

    @property
    def errors(self) -> list[Finding]:
        """Files that could not be read, parsed or written."""
        return [finding for finding in self.findings if finding.rule == "file-error"]
