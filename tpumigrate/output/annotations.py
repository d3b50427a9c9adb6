"""Findings as GitHub Actions' workflow commands, which it shows beside the pull request's lines."""

import os
from collections.abc import Iterator
from pathlib import Path

from tpumigrate.output.result import Result
from tpumigrate.output.wording import printable

_LEVELS = {"manual": "error", "fixed": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(result: Result) -> Iterator[str]:
    for f in result.migration.findings:
        if not (f.status == "fixed" and result.written):
            message = f"Can be fixed: {f.message}" if f.status == "fixed" else f.message
            place = {"file": _in_workspace(f.path), "line": f.line, "col": f.column}
            yield _command(_LEVELS[f.status], f.rule, message, place)
    if failure := result.smoke and result.smoke.failure:
        place = {}
        if failure.path and failure.line and failure.line_in == "original":
            place = {"file": _in_workspace(failure.path), "line": failure.line}
        yield _command("error", "smoke run", failure.error, place)


def _in_workspace(path: str) -> str:
    """GitHub looks for the file from the top of the checkout, whatever the step's folder."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    file = Path(path).absolute()
    return file.relative_to(workspace).as_posix() if file.is_relative_to(workspace) else path


def _command(level: str, subject: str, message: str, place: dict[str, object]) -> str:
    properties = {"title": f"tpumigrate ({subject})", **place}
    listed = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items())
    return printable(f"::{level} {listed}::{message.translate(_IN_MESSAGE)}")
