"""Run the stages of a smoke run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tpumigrate.findings import Finding
from tpumigrate.smoke.options import SmokeOptions
from tpumigrate.smoke.result import SmokeResult, Stage


def run_smoke(
    options: SmokeOptions,
    *,
    root: Path,
    migrated: Mapping[Path, bytes],
    target: str,
    findings: Sequence[Finding],
    folders: Sequence[Path] = (),
) -> SmokeResult:
    return SmokeResult(options.command, (Stage("cpu_run", "failed", "it is not built yet"),))
