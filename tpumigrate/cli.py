"""The command line."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from tpumigrate.findings import Finding
from tpumigrate.migration import Migration, display_path
from tpumigrate.output import terminal
from tpumigrate.output.json_report import render_json
from tpumigrate.settings import Settings, SettingsError, Source, Target
from tpumigrate.smoke.options import SmokeOptions, smoke_options, take_smoke_options
from tpumigrate.smoke.result import SmokeResult
from tpumigrate.version import VERSION

STDIN = Path("-")


def _comma_separated(_context: Any, _option: Any, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(item.strip() for value in values for item in value.split(",") if item.strip())


def _list_rules(context: click.Context, _option: Any, asked: bool) -> None:
    if asked:
        from tpumigrate.output.rule_text import rule_table

        click.echo(rule_table())
        context.exit()


def _explain(context: click.Context, _option: Any, name: str | None) -> None:
    if name is not None:
        from tpumigrate.output.rule_text import all_rules, explain

        if name not in all_rules():
            raise click.BadParameter(f"there is no rule {name!r}. --list-rules shows them all.")
        click.echo(explain(all_rules()[name]))
        context.exit()


_LIST: dict[str, Any] = {"multiple": True, "callback": _comma_separated}
_EAGER: dict[str, Any] = {"is_eager": True, "expose_value": False}


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path)
)
@click.option("--diff", is_flag=True, help="Print a patch and write nothing.  [default]")
@click.option("--in-place", is_flag=True, help="Write the changes.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if anything would change.")
@click.option("--target", type=click.Choice(get_args(Target)), default="estimator")
@click.option("--source", type=click.Choice(get_args(Source)), default="auto")
@click.option("--unsafe-fixes", is_flag=True, help="Also apply fixes that can change behaviour.")
@click.option("--select", metavar="RULES", help="Run only these rules.", **_LIST)
@click.option("--ignore", metavar="RULES", help="Do not run these rules.", **_LIST)
@click.option("--exclude", metavar="PATTERNS", help="Leave these files as they are.", **_LIST)
@click.option("--jobs", type=click.IntRange(min=1), help="Processes.  [default: one per core]")
@click.option("--json", "json_file", type=click.File("w", "utf-8", atomic=True))
@smoke_options
@click.option("--list-rules", is_flag=True, callback=_list_rules, help="List the rules.", **_EAGER)
@click.option("--explain", metavar="RULE", callback=_explain, help="Explain a rule.", **_EAGER)
@click.version_option(VERSION, prog_name="tpumigrate", message="%(prog)s %(version)s")
def main(
    paths: tuple[Path, ...], diff: bool, in_place: bool, check: bool, json_file: Any, **values: Any
) -> None:
    """Move TensorFlow 1 TPUEstimator code to TensorFlow 2.

    PATHS are files, folders, or - for standard input.
    """
    if diff + in_place + check > 1:
        raise click.UsageError("Give only one of --diff, --in-place and --check.")
    smoke_asked = take_smoke_options(values)
    if STDIN in paths and (len(paths) > 1 or smoke_asked):
        raise click.UsageError("Standard input cannot be combined with other paths or --smoke.")
    source = click.get_binary_stream("stdin").read() if STDIN in paths else None
    migration = _migrate(paths, source, Settings(**values))
    smoke = _smoke_run(smoke_asked, paths, migration) if smoke_asked else None
    smoke_failed = smoke is not None and not smoke.passed
    written = False
    if in_place and source is not None:
        click.echo(migration.changes[0].new if migration.changes else source, nl=False)
        written = True
    elif in_place and not smoke_failed:
        written = _write(migration)
    elif not (check or in_place):
        terminal.print_diff(migration, colour=sys.stdout.isatty())
    if json_file:
        json_file.write(render_json(migration, smoke, written))
    lines = [terminal.finding_line(f) for f in migration.findings if f.status != "fixed"]
    lines += [
        *terminal.summary_lines(migration, written),
        *(smoke.summary_lines() if smoke else ()),
    ]
    if in_place and smoke_failed:
        lines.append("Nothing was written, because the smoke run failed.")
    elif migration.changes and not written:
        lines.append("Next: run again with --in-place to write this.")
    elif migration.changes and not smoke:
        lines.append('Next: check it on a CPU with --smoke "your_script.py --its --flags".')
    click.echo("\n".join(lines), err=True)
    unfinished = migration.with_status("manual") or smoke_failed or (check and migration.changes)
    click.get_current_context().exit(2 if migration.errors else 1 if unfinished else 0)


def _migrate(paths: tuple[Path, ...], source: bytes | None, settings: Settings) -> Migration:
    from tpumigrate import pipeline  # libcst takes half a second to import

    try:
        if source is not None:
            return pipeline.migrate_alone(source, "stdin.py", settings)
        return pipeline.migrate_paths(paths, settings)
    except SettingsError as error:
        raise click.UsageError(str(error)) from None


def _smoke_run(options: SmokeOptions, paths: tuple[Path, ...], migration: Migration) -> SmokeResult:
    from tpumigrate.smoke.runner import run_smoke

    if len(migration.roots) > 1:
        raise click.UsageError("--smoke takes paths of one project at a time.")
    return run_smoke(
        options,
        root=migration.roots[0],
        migrated={change.path: change.new for change in migration.changes},
        target=migration.target,
        findings=migration.findings,
        folders=[path.resolve() for path in paths],
    )


def _write(migration: Migration) -> bool:
    from tpumigrate.files.writing import WriteError, write_changes

    try:
        write_changes(migration.changes)
    except WriteError as error:
        message = f"This could not be written, so the migration was not applied: {error.reason}."
        path = display_path(error.path)
        migration.findings.append(Finding(path, 1, 1, "file-error", "file", "manual", message))
        return False
    return True
