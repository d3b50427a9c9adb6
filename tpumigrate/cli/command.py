"""The command: migrate, then check, write and show the result."""

import errno
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from tpumigrate.cli.options import DASH, all_options, as_typed, given_settings, path_arguments
from tpumigrate.config.flags import as_flags
from tpumigrate.config.settings import Settings, SettingsError
from tpumigrate.engine.interpreter import tuned_for_trees
from tpumigrate.engine.migration import Migration, Outcome
from tpumigrate.output import terminal
from tpumigrate.output.annotations import annotations
from tpumigrate.output.json_report import render_json
from tpumigrate.output.result import Mode, Result
from tpumigrate.output.wording import printable
from tpumigrate.smoke.options import SmokeOptions, take_smoke_options

if TYPE_CHECKING:
    from tpumigrate.engine.smoke_result import SmokeResult

# As a shell reports a process that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141

_EPILOG = """\b
Exit status:
  0  nothing is left to do by hand
  1  something is, --check found work, or the smoke run failed
  2  bad usage, or a file could not be read, parsed or written

Settings can also go under [tool.tpumigrate] in the project's pyproject.toml.
"""


class Refusal(click.ClickException):
    """A mistake that the usage line would not help with."""

    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)


@contextmanager
def _ending_quietly() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        _abandon(sys.stdout, sys.stderr)
        sys.exit(PIPE_CLOSED)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        _abandon(sys.stdout)
        raise Refusal(f"{error.strerror}.") from None


def _abandon(*streams: TextIO) -> None:
    """Or Python tries to flush them again at exit, and complains."""
    for stream in streams:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.command(context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EPILOG)
@all_options
@_ending_quietly()
def main(
    paths: tuple[Path, ...],
    report_file: Path | None,
    json_file: Path | None,
    output_format: str,
    **values: Any,
) -> None:
    """Move TensorFlow 1 TPUEstimator code to TensorFlow 2.

    PATHS are files, folders, or - for standard input. The diff goes to standard output, and all
    else to standard error.
    """
    mode = _mode(values)
    smoke_asked = take_smoke_options(values, lambda: _smoke_settings(paths[0]))
    if DASH in paths and (len(paths) > 1 or smoke_asked):
        raise click.UsageError("Standard input cannot be combined with other paths or --smoke.")
    prints_code = mode == "diff" or (mode == "in-place" and DASH in paths)
    _check_destinations(report_file, json_file, prints_code)

    flags = given_settings(values)
    stdin = sys.stdin.buffer.read() if DASH in paths else None
    settings, migration = _migrate(paths, stdin, flags)
    result = Result(migration, settings, mode, as_typed(flags, paths), stdin)
    if smoke_asked:
        result.smoke = _smoke_run(smoke_asked, paths, flags, result)
    if mode == "in-place" and not result.smoke_failed:
        result.written = stdin is not None or _write(migration)

    # Saved first, so that they exist even if the diff's reader goes away.
    saved = [_save(json_file, render_json, result), _save(report_file, _render_report, result)]
    if mode == "diff":
        terminal.print_diff(migration)
    elif prints_code:
        click.echo(migration.changes[0].new if migration.changes else stdin, nl=False)
    in_github = output_format == "github"
    terminal.say(annotations(result) if in_github else terminal.finding_lines(result))
    terminal.say(terminal.summary_lines(result, report_file if all(saved) else None))
    sys.exit(result.exit_status if all(saved) else 2)


def _mode(values: dict[str, Any]) -> Mode:
    modes: dict[str, Mode] = {"diff": "diff", "in_place": "in-place", "check": "check"}
    asked = [mode for name, mode in modes.items() if values[name]]
    if len(asked) > 1:
        raise click.UsageError("Give only one of --diff, --in-place and --check.")
    return asked[0] if asked else "diff"


def _check_destinations(report: Path | None, json: Path | None, prints_code: bool) -> None:
    if report and json and report.resolve() == json.resolve():
        raise click.UsageError("--report and --json need different files.")
    if prints_code and DASH in (report, json):
        raise click.UsageError("Standard output is taken by the code. Name a file, or use --check.")


@tuned_for_trees()
def _migrate(
    paths: tuple[Path, ...], stdin: bytes | None, flags: dict[str, Any]
) -> tuple[Settings, Migration]:
    from tpumigrate.engine import pipeline  # slow to import, and not needed for --help

    try:
        settings = pipeline.settings_for(paths, flags)
        if stdin is not None:
            return settings, pipeline.migrate_alone(stdin, "stdin.py", settings)
        return settings, pipeline.migrate_paths(paths, settings, terminal.progress)
    except (SettingsError, ChildProcessError) as error:
        raise Refusal(str(error)) from None
    finally:
        gc.freeze()  # the process ends soon, sooner than it would collect the analysis


def _smoke_settings(path: Path) -> dict[str, Any]:
    from tpumigrate.engine.pipeline import smoke_settings_for

    try:
        return smoke_settings_for(path)
    except SettingsError as error:
        raise Refusal(str(error)) from None


def _smoke_run(
    options: SmokeOptions, paths: tuple[Path, ...], flags: dict[str, Any], result: Result
) -> "SmokeResult":
    from tpumigrate.smoke.runner import run_smoke

    if len(result.migration.roots) > 1:
        raise click.UsageError("--smoke takes paths of one project at a time.")
    if options.keras_model and result.migration.target != "keras":
        raise click.UsageError("--keras-model needs --target keras.")
    return run_smoke(
        options,
        result.migration,
        result.settings,
        paths=[path.resolve() for path in paths],
        arguments=[*path_arguments(paths), "--check", *as_flags(flags)],
    )


def _write(migration: Migration) -> bool:
    from tpumigrate.codemods.file_rules import FILE_ERROR
    from tpumigrate.files.git import not_restorable
    from tpumigrate.files.writing import WriteError, write_changes

    lost = not_restorable(
        [c.path for c in migration.changes if c.old is not None and not c.removes]
    )
    try:
        write_changes(migration.changes, migration.while_writing)
    except WriteError as error:
        message = f"This could not be written, so the migration was not applied: {error.reason}."
        Outcome(findings=migration.findings).report(FILE_ERROR, error.path, "manual", message)
        return False
    if lost:
        terminal.say([terminal.git_warning(lost)])
    return True


def _render_report(result: Result) -> str:
    from tpumigrate.output.report import render_report  # Jinja2 and Pygments

    return render_report(result)


def _save(path: Path | None, render: Callable[[Result], str], result: Result) -> bool:
    if path is None:
        return True
    data = render(result).encode()
    if path == DASH:
        click.echo(data, nl=False)
        return True
    try:
        path.write_bytes(data)
    except OSError as error:
        Refusal(f"{path} could not be written: {error.strerror}.").show()
        return False
    return True
