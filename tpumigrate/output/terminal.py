"""What a person reads on the terminal: the diff, what is left, and what to do next."""

import shlex
from collections import Counter
from collections.abc import Iterator

import click

from tpumigrate.findings import Finding
from tpumigrate.migration import Migration
from tpumigrate.output.diff import unified_diff

_DIFF_COLOURS = {b"+": "green", b"-": "red", b"@": "cyan"}
_STATUS_COLOURS = {"manual": "red", "note": "yellow", "fixed": "green"}


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def print_diff(migration: Migration, colour: bool) -> None:
    output = click.get_binary_stream("stdout")
    for line in unified_diff(migration):
        if colour:
            is_header = line.startswith((b"--- a/", b"+++ b/", b"--- /dev/null"))
            shade = None if is_header else _DIFF_COLOURS.get(line[:1])
            start, _, end = click.style("|", fg=shade, bold=is_header).encode().partition(b"|")
            line = start + line.rstrip(b"\r\n") + end + b"\n"
        output.write(line)
    output.flush()


def finding_line(finding: Finding) -> str:
    place = click.style(f"{finding.path}:{finding.line}:{finding.column}:", bold=True)
    rule = click.style(finding.rule, fg=_STATUS_COLOURS[finding.status])
    return f"{place} {rule} {'(note) ' * (finding.status == 'note')}{finding.message}"


def summary_lines(migration: Migration, written: bool) -> Iterator[str]:
    fixed, notes = migration.with_status("fixed"), migration.with_status("note")
    manual = [f for f in migration.with_status("manual") if f not in migration.errors]
    edited = [change for change in migration.changes if not change.is_support]
    if migration.changes:
        line = f"{'Fixed' if written else 'Would fix'} {counted(len(fixed), 'place')} in "
        line += f"{len(edited):,} of {counted(max(migration.files_read, len(edited)), 'file')}"
        if added := len(migration.changes) - len(edited):
            line += f", and {'wrote' if written else 'write'} {counted(added, 'support file')}"
        yield click.style(line + ".", fg="green")
    else:
        yield f"Nothing to change in {counted(migration.files_read, 'file')}."
    if migration.errors:
        files = counted(len(migration.errors), "file")
        yield click.style(f"Could not migrate {files}: {_where(migration.errors)}.", fg="red")
    if manual:
        yield click.style(f"Left to do by hand: {len(manual):,}, in {_where(manual)}.", fg="red")
    elif not migration.errors:
        yield "Nothing is left to do by hand." + f" {counted(len(notes), 'note')} above." * bool(
            notes
        )
    if migration.requirements:
        python = " (Python 3.9 to 3.11)" * (migration.target == "estimator")
        yield f"Install{python}: pip install {shlex.join(migration.requirements)}"


def _where(findings: list[Finding]) -> str:
    counts = Counter(finding.path for finding in findings)
    named = [f"{path} ({n})" if n > 1 else path for path, n in counts.most_common(3)]
    others = f" and {counted(len(counts) - 3, 'other')}" if len(counts) > 3 else ""
    return ", ".join(named) + others
