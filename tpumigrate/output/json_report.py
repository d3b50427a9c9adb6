"""The facts of a run, for programs."""

import json
from dataclasses import asdict

from tpumigrate.migration import Migration, display_path
from tpumigrate.smoke.result import SmokeResult

SCHEMA = 1


def render_json(migration: Migration, smoke: SmokeResult | None, written: bool) -> str:
    report = {
        "schema": SCHEMA,
        "target": migration.target,
        "findings": [asdict(finding) for finding in migration.findings],
        "files": [
            {"path": display_path(change.path), "new": change.old is None}
            for change in migration.changes
        ],
        "written": written,
        "requirements": migration.requirements,
        "smoke": smoke.to_json() if smoke else None,
    }
    return json.dumps(report, indent=2) + "\n"
