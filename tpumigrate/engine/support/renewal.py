"""Decides which files of one copy of the support package are written, and which are kept.

No file may import a file of another version. So a file that is out of date and cannot be replaced
also holds back the files that it imports, and those that import it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from tpumigrate.config.settings import Target
from tpumigrate.config.support import PACKAGE
from tpumigrate.engine.support.bundle import bundle, files_loaded_by, imports_of, text_of
from tpumigrate.engine.support.folder import SupportFolder
from tpumigrate.engine.support.record import Record
from tpumigrate.files.change import Change
from tpumigrate.files.selection import Selection
from tpumigrate.files.support_files import INIT, RECORD, content_hash, current_version
from tpumigrate.names.spelling import SHIM_PACKAGES

Reason = Literal["edited", "removed", "linked", "excluded", "newer", "dependency"]
"""Why a file is kept. `removed`: the current version lacks it, but the project imports it."""

# These run on import, but define nothing that another file uses.
_PACKAGE_FILES = {INIT, *(f"{package}/{INIT}" for package in SHIM_PACKAGES)}


@dataclass
class Renewal:
    folder: SupportFolder
    target: Target
    texts: dict[str, str]
    """The current text of each file that the copy should have."""
    kept: dict[str, Reason]
    """The files that are out of date or missing, and stay so."""
    unused: list[str]
    """The files that the current version no longer has, and that nothing imports."""
    changes: list[Change]

    def loaded_by(self, imported: Iterable[str]) -> set[str]:
        """The files that these imports load, or fail to find, once the changes are written."""
        return _loaded_by(imported, self.folder, self.texts, self.kept)


def plan_renewal(
    folder: SupportFolder, imported: Iterable[str], target: Target, selection: Selection
) -> Renewal:
    """Bring a copy to the current version, with all that it holds and all that is `imported`."""
    on_disk = {file: data.decode(errors="replace") for file, data in folder.files.items()}
    added = {f for f in folder.edited if not folder.written_hash(f) and text_of(f, target) is None}
    imported = {*imported, *(name for f in added for name in imports_of(f, on_disk[f]))}
    wanted = [*imported, *map(module_name, on_disk.keys() - added)]
    texts, _ = bundle(wanted, target)
    if folder.is_newer:
        missing = bundle(imported, target)[0].keys() - on_disk.keys()
        return Renewal(folder, target, texts, _missing_from_newer(imported, missing), [], [])

    written = {file: folder.written_hash(file) for file in on_disk.keys() - added}
    current = {file: content_hash(text.encode()) for file, text in texts.items()}
    outdated = {f for f in written.keys() | current.keys() if written.get(f) != current.get(f)}
    in_use = {file for name in imported for file in files_loaded_by(name)}
    kept: dict[str, Reason] = {}
    for file in sorted(outdated):
        if file in folder.edited:
            kept[file] = "edited"
        elif file not in texts:
            if file in in_use:
                kept[file] = "removed"
        elif folder.is_linked(file):
            kept[file] = "linked"
        elif file in on_disk and selection.excludes(folder.path / file):
            kept[file] = "excluded"
    held = _held_with(set(kept), outdated, on_disk, texts)
    kept |= dict.fromkeys(sorted(held & outdated - kept.keys()), "dependency")
    # A file that is held back does not need the modules that only its current version imports.
    for file in texts.keys() - on_disk.keys() - _loaded_by(wanted, folder, texts, kept):
        del texts[file]
        outdated.remove(file)
        kept.pop(file, None)

    renewed = {file: texts[file] for file in sorted(outdated - kept.keys()) if file in texts}
    changes = [_change(folder, file, folder.files.get(file), renewed[file]) for file in renewed]
    hashes = {f: h for f, h in written.items() if h} | {file: current[file] for file in renewed}
    record = Record(current_version(), target if _has_shims(hashes) else "estimator", hashes)
    may_record = renewed or not selection.excludes(folder.path / RECORD)
    if record != folder.record and may_record and not folder.is_linked(RECORD):
        changes.append(_change(folder, RECORD, folder.record_data, record.render()))
    unused = sorted(outdated - texts.keys() - kept.keys())
    return Renewal(folder, target, texts, kept, unused, changes)


def module_name(file: str) -> str:
    """A name that imports a file: `tpu_support.training.run` for `training/run.py`."""
    return f"{PACKAGE}.{file.removesuffix('.py').removesuffix('__init__').replace('/', '.')}"


def _loaded_by(
    imported: Iterable[str], folder: SupportFolder, current: Mapping[str, str], kept: Iterable[str]
) -> set[str]:
    """Follow imports through the `current` texts, but through the `kept` files as they are."""
    texts = {**current, **{f: folder.files.get(f, b"").decode(errors="replace") for f in kept}}
    found, waiting = set(), list(imported)
    while waiting:
        name = waiting.pop()
        for file in files_loaded_by(name) if name.startswith(f"{PACKAGE}.") else ():
            if file in texts and file not in found:
                found.add(file)
                waiting += imports_of(file, texts[file])
    return found


def _has_shims(files: Iterable[str]) -> bool:
    return any(file.partition("/")[0] in SHIM_PACKAGES for file in files)


def _missing_from_newer(imported: set[str], missing: set[str]) -> dict[str, Reason]:
    """Only what is imported by name counts, since that version may be divided up differently."""
    named = {file for name in imported for file in files_loaded_by(name)}
    return dict.fromkeys(sorted(named & missing), "newer")


def _change(folder: SupportFolder, file: str, old: bytes | None, text: str) -> Change:
    ending = "\r\n" if old and b"\r\n" in old else "\n"
    return Change(folder.path / file, old, text.replace("\n", ending).encode(), is_support=True)


def _held_with(
    kept: set[str], outdated: set[str], on_disk: Mapping[str, str], current: Mapping[str, str]
) -> set[str]:
    """The kept files, and every file that must stay as it is to match them."""
    if not kept:
        return kept
    uses_now = {file: _imported_files(file, on_disk) for file in on_disk}
    would_use = {file: _imported_files(file, current) for file in current}
    held, count = set(kept), 0
    while len(held) > count:
        count = len(held)
        held.update(*(uses_now.get(file, ()) for file in held))
        held.update(file for file in current if would_use[file] & held & outdated)
    return held


def _imported_files(start: str, texts: Mapping[str, str]) -> set[str]:
    """The files among `texts` that one of them imports, directly or through others."""
    found, waiting = set(), [start]
    while waiting:
        file = waiting.pop()
        for name in imports_of(file, texts[file]):
            loaded = [f for f in files_loaded_by(name) if f in texts]
            if name.startswith(f"{PACKAGE}.") and loaded and loaded[-1] not in found:
                found.add(loaded[-1])
                waiting.append(loaded[-1])
    return found - _PACKAGE_FILES
