"""Lay out the scratch folder of one run: the project's copy, the buckets and the probe."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tpumigrate.smoke.probe.mirror import Mirror

PROBE_PACKAGE = "tpumigrate_probe"


def _sources(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        if folder != str(root) and ("pyvenv.cfg" in files or "conda-meta" in folders):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (os.path.join(folder, name) for name in files if name.endswith(".py"))


def prepare(
    scratch: Path, root: Path, changes: Mapping[Path, bytes], buckets: Sequence[tuple[str, Path]]
) -> Mirror:
    """Source files are copied; all else is linked, and copied only if the script writes to it."""
    (scratch / "tmp").mkdir()
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("probe"), scratch / PROBE_PACKAGE, ignore=ignore)
    mirror = Mirror(str(scratch))
    for source in _sources(root):
        if os.access(source, os.R_OK):
            mirror.for_writing(source)
    for path, content in changes.items():
        copy = Path(mirror.for_writing(str(path)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
    for url, folder in sorted(buckets):
        mirror.link(url, str(folder))
    return mirror
