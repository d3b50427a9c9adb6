"""`--native`, a second migration that starts from the result of the first.

It sees only the text that the first would write, so one step and two give the same tree.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tpumigrate.codemods.file_rules import FILE_ERROR, REQUIREMENTS
from tpumigrate.config.settings import Settings
from tpumigrate.editing.suppression import Suppressions
from tpumigrate.engine.migration import Outcome, RemainingName
from tpumigrate.engine.native.rounds import run_rounds
from tpumigrate.engine.native.sequel import followed_by
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.pins import pins_by_folder
from tpumigrate.environment.targets import platform_for
from tpumigrate.environment.upgrade import add_packages
from tpumigrate.files.change import Change, Edit
from tpumigrate.files.discovery import Inventory
from tpumigrate.files.selection import Selection
from tpumigrate.findings import display_path

_ABSL = "absl-py"


@dataclass
class Native:
    outcome: Outcome
    """Of both migrations."""
    remaining: list[RemainingName]

    def counted_with(self, others: list[RemainingName] | None) -> list[RemainingName]:
        """One entry for each name and reason, with those of other projects."""
        groups: dict[tuple[str, str], list[RemainingName]] = defaultdict(list)
        for each in (*(others or ()), *self.remaining):
            groups[each.name, each.why].append(each)
        totals = (
            replace(
                group[0],
                count=sum(each.count for each in group),
                files=tuple(sorted({file for each in group for file in each.files})),
            )
            for group in groups.values()
        )
        return sorted(totals, key=lambda each: (-each.count, each.name, each.why))


def make_native(
    inventory: Inventory,
    selection: Selection,
    dependency_files: Sequence[DependencyFile],
    earlier: Sequence[Outcome],
    settings: Settings,
) -> Native:
    outcome = Outcome()
    for each in earlier:
        outcome.changes += each.changes
        outcome.findings += each.findings
        outcome.while_writing += each.while_writing
    written = {change.path: change.new for change in outcome.changes}
    pins = pins_by_folder(_as_written(dependency_files, outcome))
    waiting = {finding.path for finding in outcome.findings if finding.rule == FILE_ERROR.name}
    selected = filter(selection.includes, inventory.sources)
    editable = {path for path in selected if display_path(path) not in waiting}
    edited, remaining = run_rounds(inventory, written, editable, pins, settings)
    outcome = followed_by(outcome, edited)

    importers = [path for path, each in edited.items() if any("absl" in m for m in each.imported)]
    files = _as_written(dependency_files, outcome)
    required = {
        file.path: _require_absl(file, files, settings)
        for file in files
        if selection.includes(file.path) and any(file.folder in path.parents for path in importers)
    }
    outcome = followed_by(outcome, required)
    outcome.imported = {"absl"} if importers else set()
    return Native(outcome, remaining)


def _as_written(files: Sequence[DependencyFile], outcome: Outcome) -> list[DependencyFile]:
    new = {change.path: change.new for change in outcome.changes}
    return [file.with_content(new[file.path]) if file.path in new else file for file in files]


def _require_absl(
    file: DependencyFile, files: Sequence[DependencyFile], settings: Settings
) -> Outcome:
    """Beside TensorFlow, which has always brought it, since the code now imports it itself."""
    outcome = Outcome()
    if not any(pin.is_tensorflow for pin in file.dependencies):
        return outcome
    included = (
        pin for other in files if file.path in other.reached_from for pin in other.dependencies
    )
    is_wanted = Suppressions(file.text, is_python=False).allow(REQUIREMENTS, settings)
    if not is_wanted or any(pin.name == _ABSL for pin in included):
        return outcome
    platform = platform_for(settings.target, settings.hardware, file.dependencies)
    text, messages = add_packages(file, platform, [_ABSL])
    if text != file.text:
        for message in messages:
            outcome.report(REQUIREMENTS, file.path, message.status, message.text, message.line)
        edits = tuple(Edit(each.line, each.line + 1, each) for each in outcome.findings)
        outcome.changes.append(
            Change(file.path, file.encode(file.text), file.encode(text), edits=edits)
        )
    return outcome
