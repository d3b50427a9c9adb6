"""One migration, shared between processes that each write some of its files.

libcst hands the files to several processes, and each writes as soon as it is done. A process that
analysed the project late would see it half migrated. So the first result to be complete is stored,
before any file is written, and all use that one.
"""

import atexit
import contextlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tpumigrate.engine.migration import Migration


class SharedMigration:
    """Make it in the parent process, and send it to the others."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        self._folder = Path(tempfile.mkdtemp(prefix="tpumigrate-"))
        atexit.register(shutil.rmtree, self._folder, ignore_errors=True)

    def get(self, migrate: Callable[[list[Path]], Migration]) -> Migration:
        stored = self._folder / "migration"
        if not stored.exists():
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as ours:
                pickle.dump(migrate(self.paths), ours)
            with contextlib.suppress(FileExistsError):
                os.link(ours.name, stored)
        return _load(stored)

    def is_first_to_ask(self) -> bool:
        """True once, whichever process asks."""
        try:
            (self._folder / "asked").mkdir()
        except FileExistsError:
            return False
        return True


@lru_cache(maxsize=1)
def _load(stored: Path) -> Migration:
    return pickle.loads(stored.read_bytes())
