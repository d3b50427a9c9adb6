"""Moves a dependency file to the target's TensorFlow, or says what to change in it."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from tpumigrate.environment.companions import tensorflow_requires
from tpumigrate.environment.dependency import Dependency, required
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.file_editor import FileEditor, can_hold
from tpumigrate.environment.lifting import current_name, is_checked, lifted, needs_of
from tpumigrate.environment.releases import PYTHON, TPU_IMAGE, TPU_PACKAGE
from tpumigrate.environment.requirements_txt import has_hashes
from tpumigrate.environment.targets import Platform
from tpumigrate.environment.versions import overlap
from tpumigrate.findings import Status

_WHY_NO_DEPS = f"It would bring `tensorflow`, which overwrites `{TPU_PACKAGE}`."


class Message(NamedTuple):
    """A finding, before it is given its file and rule."""

    line: int
    status: Status
    text: str


def upgrade_file(
    file: DependencyFile,
    platform: Platform,
    packages: Sequence[str],
    ignored_lines: Container[int] = (),
) -> tuple[str, list[Message]]:
    """Return the file's new text, for code that needs the platform's TensorFlow and `packages`."""
    upgrade = _Upgrade(file, platform, packages)
    for pin in file.dependencies:
        if pin.line in ignored_lines:
            continue
        if pin.is_tensorflow:
            upgrade.move_tensorflow(pin)
        elif pin.name == "python":
            upgrade.check_python(pin)
        elif pin.applies_on(PYTHON):
            upgrade.move_companion(pin)
    upgrade.add_missing()
    upgrade.check_hashes()
    return upgrade.editor.result(), upgrade.messages


def add_packages(
    file: DependencyFile, platform: Platform, packages: Sequence[str]
) -> tuple[str, list[Message]]:
    """Like `upgrade_file`, but leaves the pins as they are."""
    upgrade = _Upgrade(file, platform, packages)
    upgrade.add_missing()
    return upgrade.editor.result(), upgrade.messages


def quoted(requirements: Iterable[object]) -> str:
    return ", ".join(f"`{requirement}`" for requirement in requirements)


class _Upgrade:
    def __init__(self, file: DependencyFile, platform: Platform, packages: Sequence[str]) -> None:
        self._file, self._platform = file, platform
        self._pins = [pin for pin in file.dependencies if pin.applies_on(PYTHON)]
        self._tensorflow = [pin for pin in file.dependencies if pin.is_tensorflow]
        self._packages = list(map(required, packages))
        self._needs = needs_of(self._pins, platform)
        self._renamed: dict[tuple[int | None, str], Dependency] = {}
        self.editor = FileEditor(file.text)
        self.messages: list[Message] = []

    def move_tensorflow(self, pin: Dependency) -> None:
        platform = self._platform
        if pin.name == TPU_PACKAGE and platform.target == "estimator":
            if platform.hardware == "tpu":
                advice = f"Use `--target keras`, or the TensorFlow of the image {TPU_IMAGE}."
                self._say(pin, "manual", f"`{TPU_PACKAGE}` has no Estimator. {advice}")
                return
        if not any(each.applies_on(PYTHON) for each in self._tensorflow):
            self._say(pin, "manual", f"This marker is false on Python {PYTHON}. Remove it.")
        if (new := platform.replacement(pin)) is None:
            return
        if self._file.kind == "constraints":  # pip refuses extras there
            new = replace(new, extras=frozenset())
            if str(new) == str(pin):
                return
        if self._repeats_key(pin, new):
            self._report_repeated_key(pin, new)
        elif pin.place and can_hold(pin.place, new, is_no_deps=False):
            self.editor.replace(pin.place, new, is_no_deps=False)
            self._say(pin, "fixed", f"This is now `{new}`.")
        else:
            missing = self._missing(self._packages, pin)
            others = [each for each in missing if not self._platform.is_no_deps(each.name)]
            wanted = [new] if self._file.kind == "requirements" else [new, *others]
            self._say(pin, "manual", f"Require {quoted(wanted)} here.")

    def check_python(self, pin: Dependency) -> None:
        if not overlap(pin.versions, self._platform.pythons):
            advice = f"The new TensorFlow has no build for this Python. Require Python {PYTHON}."
            self._say(pin, "manual", advice)

    def move_companion(self, pin: Dependency) -> None:
        platform, name = self._platform, current_name(pin.name)
        known, beside = platform.companion(name), f"beside TensorFlow {platform.series}"
        is_no_deps = platform.is_no_deps(name) and self._file.kind != "constraints"
        new = lifted(pin, platform, self._needs)
        if name == "tensorflow-estimator" and platform.target == "keras":
            self._say(pin, "manual", f"Remove `{pin}`: nothing uses it now.")
        elif known and known.oldest is None and is_checked(name, platform):
            self._say(pin, "manual", f"`{name}` does not work {beside}. {known.problem}")
        elif new is not pin or is_no_deps != pin.is_no_deps:
            why = f"`{pin}` admits no release that works {beside} on Python {PYTHON}."
            if is_no_deps:
                why = _WHY_NO_DEPS
            elif pin.is_no_deps:
                why = "This was for a TPU."
            elif new.name != pin.name or overlap(new.versions, pin.versions):
                why = f"For `{pin}`, pip could choose a release that does not work {beside}."
            self._write(pin, new, is_no_deps, why)
        elif self._may_be_too_old(pin) and not (known and is_checked(name, platform)):
            # Without a place or a list, `version=1.0` may be any setting.
            if (pin.place or not pin.is_optional) and name not in self._needs:
                self._say(pin, "note", f"`{pin}` was not checked {beside} on Python {PYTHON}.")

    def _may_be_too_old(self, pin: Dependency) -> bool:
        # A range on what TensorFlow requires may be TensorFlow's own, from an earlier run.
        is_beneath = pin.name in tensorflow_requires(self._platform.runtime)
        return pin.is_exact or (pin.has_upper_limit and not (is_beneath or pin.is_optional))

    def add_missing(self) -> None:
        """In a requirements file at the end; in a list or a table, beside what needs it."""
        if self._file.kind == "requirements":
            needs = [need.dependency for need in self._needs.values()]
            is_main = self._tensorflow or self._file.is_main_requirements
            if missing := self._missing([*needs, *(self._packages if is_main else ())], None):
                self.editor.append([(d, self._platform.is_no_deps(d.name)) for d in missing])
                text = f"The result also needs {quoted(missing)}."
                self.messages.append(Message(self.editor.last_line, "fixed", text))
        elif self._file.kind != "constraints":
            wanted: dict[Dependency, list[Dependency]] = defaultdict(list)
            for need in self._needs.values():
                wanted[need.needed_by].append(need.dependency)
            for pin in self._tensorflow:
                new = self._platform.replacement(pin) or pin
                is_written = pin.place and can_hold(pin.place, new, is_no_deps=False)
                if is_written and not self._repeats_key(pin, new):
                    wanted[pin] += self._packages
            for pin, dependencies in wanted.items():
                self._insert(pin, self._missing(dependencies, pin))

    def check_hashes(self) -> None:
        """A lock file has exact versions, so a range such as ours shows that it is stale."""
        if not has_hashes(self._file.text):
            return
        ours = SpecifierSet(self._platform.versions)
        edited = {message.line for message in self.messages if message.status == "fixed"}
        stale = [pin.line for pin in self._tensorflow if pin.line in edited or pin.versions == ours]
        if line := min(stale or edited, default=None):
            advice = "The hashes are those of the old releases. Lock this file again."
            self.messages.append(Message(line, "manual", advice))

    def _write(self, pin: Dependency, new: Dependency, is_no_deps: bool, why: str) -> None:
        how = f"installed with `pip install --no-deps {new}`" if is_no_deps else f"`{new}`"
        if self._repeats_key(pin, new):
            self._report_repeated_key(pin, new)
        elif pin.place and can_hold(pin.place, new, is_no_deps):
            self.editor.replace(pin.place, new, is_no_deps)
            self._say(pin, "fixed", f"{why} This is now {how}.")
        else:
            advice = f"Remove it: it is {how}" if is_no_deps else f"Require {how} here"
            self._say(pin, "manual", f"{why} {advice}.")

    def _report_repeated_key(self, pin: Dependency, new: Dependency) -> None:
        self._say(pin, "manual", f"Remove `{pin.name}`: this table also has `{new.name}`.")

    def _repeats_key(self, pin: Dependency, new: Dependency) -> bool:
        """Whether renaming `pin` would repeat a key of its TOML table. If not, it takes the key."""
        if pin.place is None or pin.place.syntax != "table" or new.name == pin.name:
            return False
        others = (each for each in self._file.dependencies if each.name == new.name)
        # An entry with no place, such as an inline table, could be in any table.
        if any(each.place is None or each.place.group == pin.place.group for each in others):
            return True
        return self._renamed.setdefault((pin.place.group, new.name), pin) is not pin

    def _insert(self, pin: Dependency, missing: list[Dependency]) -> None:
        added = [each for each in missing if not self._platform.is_no_deps(each.name)]
        if added and pin.place and pin.place.group is not None:
            self.editor.insert_before(pin.place, added)
            self._say(pin, "fixed", f"The result also needs {quoted(added)}.")
        elif added:
            self._say(pin, "manual", f"Also require {quoted(added)} here.")

    def _missing(self, wanted: Iterable[Dependency], beside: Dependency | None) -> list[Dependency]:
        group = beside.place.group if beside and beside.place else None
        listed = {
            current_name(pin.name)
            for pin in self._pins
            if beside is None or not pin.is_optional or not pin.place or pin.place.group == group
        }
        missing = {each.name: each for each in wanted if each.name not in listed}
        return [lifted(each, self._platform, self._needs) for each in missing.values()]

    def _say(self, pin: Dependency, status: Status, text: str) -> None:
        self.messages.append(Message(pin.line, status, text))
