"""A `tpu_support` folder as it is on disk: a copy of the package, a forwarder, or nothing yet."""

import contextlib
import os
from functools import cached_property
from pathlib import Path

from tpumigrate.config.settings import Target
from tpumigrate.engine.support.bundle import depends_on_target, text_of
from tpumigrate.engine.support.forwarder import forwarded_to, render_forwarder
from tpumigrate.engine.support.record import FORMAT, DamagedRecord, Record, parse_record
from tpumigrate.files.support_files import (
    INIT,
    RECORD,
    Hashes,
    content_hash,
    current_version,
    is_released,
    read_modules,
    released_versions,
)


class SupportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = read_modules(path)
        """The content of each module, by path inside the folder."""
        self.record_data = self.files.pop(RECORD, None)
        self.record: Record | None = None
        """None if there is none, as in version 1, or if it is damaged."""
        if self.record_data is not None:
            with contextlib.suppress(DamagedRecord):
                self.record = parse_record(self.record_data)
        self.forwards_to = forwarded_to(path, self.files.get(INIT, b""))
        self._hashes = {file: content_hash(data) for file, data in self.files.items()}

    @property
    def is_copy(self) -> bool:
        return bool(self.files) and self.forwards_to is None

    @property
    def is_newer(self) -> bool:
        """Whether a later release of tpumigrate wrote this."""
        record = self.record
        return record is not None and (record.format > FORMAT or record.version > current_version())

    @cached_property
    def edited(self) -> set[str]:
        """The files whose content tpumigrate did not write, including any that the user added."""
        return {file for file in self.files if not self._is_as_written(file)}

    def _is_as_written(self, file: str) -> bool:
        found = self._hashes[file]
        if file == INIT and self.forwards_to:
            return found == content_hash(render_forwarder(self.path, self.forwards_to))
        # The record alone is not enough: a write may have stopped between it and the files.
        if (self.record and self.record.hashes.get(file) == found) or is_released(file, found):
            return True
        current = (text_of(file, "estimator"), text_of(file, "keras"))
        return any(text is not None and content_hash(text.encode()) == found for text in current)

    def written_hash(self, file: str) -> str | None:
        """The hash that a file had before any edit; None if the user added the file."""
        if file not in self.edited:
            return self._hashes[file]
        return (self.record.hashes if self.record else self._inferred_hashes).get(file)

    @cached_property
    def _inferred_hashes(self) -> Hashes:
        """Those of the oldest version that fits the unedited files best."""
        releases = (v[self.target or "estimator"] for v in released_versions().values())
        return max(releases, key=lambda hashes: len(hashes.items() & self._hashes.items()))

    @cached_property
    def target(self) -> Target | None:
        """The target that the shims are for; None if no file here depends on the target."""
        specific = list(filter(depends_on_target, self.files))
        if not specific:
            return None
        for_keras = (
            version["keras"].get(file) == self._hashes[file] != version["estimator"].get(file)
            for version in released_versions().values()
            for file in specific
        )
        is_keras = (self.record and self.record.target == "keras") or any(for_keras)
        return "keras" if is_keras else "estimator"

    def is_linked(self, file: str) -> bool:
        """Whether a file is a symbolic link or behind one, and so must not be written."""
        return Path(os.path.realpath(self.path / file)) != self.path / file
