"""Set up one run's scratch folder: the project's copy, the buckets and the instrumentation."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tpumigrate.config.support import PACKAGE_NAMES
from tpumigrate.files.support_files import is_support_folder
from tpumigrate.smoke.instrumentation.overlay import Overlay

INSTRUMENTATION_PACKAGE = "tpumigrate_instrumentation"


def _sources(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        if folder != str(root) and ("pyvenv.cfg" in files or "conda-meta" in folders):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (os.path.join(folder, name) for name in files if name.endswith(".py"))


def prepare(
    scratch: Path, root: Path, changes: Mapping[Path, bytes], buckets: Sequence[tuple[str, Path]]
) -> Overlay:
    """Copy the source files. Other files are linked, and copied only if the script writes them."""
    (scratch / "tmp").mkdir()
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(
        Path(__file__).with_name("instrumentation"),
        scratch / INSTRUMENTATION_PACKAGE,
        ignore=ignore,
    )
    overlay = Overlay(str(scratch))
    for source in _sources(root):
        if os.access(source, os.R_OK):
            overlay.for_writing(source)
    for path, content in changes.items():
        copy = Path(overlay.for_writing(str(path)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
    for url, folder in sorted(buckets):
        overlay.link(url, str(folder))
    return overlay


def folders_named_like_support(overlay: Overlay, root: Path) -> list[str]:
    """The user's own folders, in the project's copy, that have the support package's name."""
    sources = _sources(Path(overlay.locate(str(root))))
    folders = {up for source in sources for up in Path(source).parents if up.name in PACKAGE_NAMES}
    return sorted(str(folder) for folder in folders if not is_support_folder(folder))
