"""Write tpumigrate/data/support_versions.json: the hash of each support file in each version.

    python scripts/support_versions.py            add a version, if the support code has changed
    python scripts/support_versions.py --amend    replace the newest version, if it is unreleased

Run it after a change to templates/support/ or to the name tables, from which shims are generated.
Version 1 was released without a record of its hashes, so it is derived from git's history.
Each later version lists only what it changed.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tpumigrate.config.settings import Target
from tpumigrate.engine.support.bundle import every_file
from tpumigrate.files.support_files import Hashes, content_hash, released_versions

REPOSITORY = Path(__file__).parent.parent
TABLE = REPOSITORY / "tpumigrate" / "data" / "support_versions.json"
TARGETS: tuple[Target, ...] = ("estimator", "keras")
Version = dict[Target, Hashes]

FIRST_RELEASE = "a4892c6"
# This runs on that commit's code, and so uses that commit's names.
PRINT_FIRST_RELEASE = """
import json, pathlib
from tpumigrate.names.verdicts import _members
from tpumigrate.names.spelling import facade_for as shim_for
from tpumigrate.support.bundle import source_of

folder = pathlib.Path("tpumigrate/templates/support")
templates = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.py")}
texts = {}
for target in ("estimator", "keras"):
    modules = ["contrib", "moved", *map(shim_for, _members(target))]
    texts[target] = dict(filter(None, (source_of(name, target) for name in modules)), **templates)
print(json.dumps(texts))
"""


def first_release() -> dict[str, dict[str, str]]:
    archive = ["git", "archive", FIRST_RELEASE, "tpumigrate", "templates"]
    with tempfile.TemporaryDirectory() as folder:
        tar = subprocess.check_output(archive, cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=tar, cwd=folder, check=True)
        Path(folder, "templates").rename(Path(folder, "tpumigrate", "templates"))
        program = [sys.executable, "-S", "-c", PRINT_FIRST_RELEASE]
        return json.loads(subprocess.check_output(program, cwd=folder))


def hashes_of(texts: dict[str, str]) -> Hashes:
    return {name: content_hash(text.encode()) for name, text in texts.items()}


def changes(old: Version, new: Version) -> dict[str, dict[str, str | None]]:
    """The hashes that differ, by target or under `both`. A removed file has None."""
    estimator, keras = (
        {(name, new[t].get(name)) for name, _ in old[t].items() ^ new[t].items()} for t in TARGETS
    )
    groups = {"both": estimator & keras, "estimator": estimator - keras, "keras": keras - estimator}
    return {group: dict(sorted(hashes)) for group, hashes in groups.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--amend", action="store_true")
    later = list(released_versions().values())[1 : -1 if parser.parse_args().amend else None]
    first = first_release()
    versions = [{target: hashes_of(first[target]) for target in TARGETS}, *later]
    current = {target: hashes_of(every_file(target)) for target in TARGETS}
    if current != versions[-1]:
        versions.append(current)
    nothing: Version = {target: {} for target in TARGETS}
    entries = map(changes, [nothing, *versions], versions)
    table = {"format": 1, "versions": dict(enumerate(entries, start=1))}
    TABLE.write_text(json.dumps(table, indent=1) + "\n")
    print(f"The support code is at version {len(versions)}.")


if __name__ == "__main__":
    main()
