"""Whole programs against snapshots; renew them with `--snapshot-update`.

`on_tensorflow/test_golden_runs.py` runs the same programs.
"""

import shutil
from pathlib import Path

import pytest

from tests.helpers import migrate_in_place

GOLDEN = Path(__file__).parent / "golden"


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize("case", sorted(path.parent.name for path in GOLDEN.glob("*/input")))
def test_snapshot(case, target, tmp_path, monkeypatch, snapshot):
    shutil.copytree(GOLDEN / case / "input", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    migration = migrate_in_place(tmp_path, target=target)
    lines = [f"{f.path}:{f.line}:{f.column} {f.status} {f.rule}\n" for f in migration.findings]
    result = {"findings.txt": "".join(lines)}
    for change in migration.changes:
        if not change.is_support:  # support code has tests of its own
            result[change.path.relative_to(tmp_path).as_posix().replace("/", ".")] = change.new
    snapshot.snapshot_dir = GOLDEN / case
    snapshot.assert_match_dir(result, target)
