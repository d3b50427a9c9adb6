"""Read the command given to --smoke, and find the folder that it starts in."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|[12]?>>?|2>&1|<")


class Command(NamedTuple):
    folder: Path
    words: tuple[str, ...]  # The script's absolute path, or -m and a module; then the arguments.
    environment: dict[str, str]


def split_command(text: str) -> list[str]:
    return shlex.split(text.replace("\\\n", " "))


def parse_command(text: str, folders: Sequence[Path]) -> Command:
    """The command starts in the first of `folders` in which its script is found."""
    words = split_command(text)
    if operator := next(filter(_SHELL_OPERATOR.fullmatch, words), None):
        raise click.UsageError(f"--smoke takes one Python command, not a shell's {operator}.")
    environment = {}
    while words and (assignment := re.fullmatch(r"(\w+)=(.*)", words[0], re.DOTALL)):
        environment[assignment[1]] = assignment[2]
        del words[0]
    if words and re.fullmatch(r"python[\d.]*", Path(words[0]).name):
        del words[0]
    while words and words[0] in ("-u", "-B"):  # Both are always on.
        del words[0]
    if not words or words == ["-m"] or (words[0].startswith("-") and words[0] != "-m"):
        raise click.UsageError("--smoke needs a script, or -m and a module.")

    if words[0] == "-m":
        top = words[1].partition(".")[0]
        having = (f for f in folders if (f / top).is_dir() or (f / f"{top}.py").is_file())
        return Command(next(having, folders[0]), tuple(words), environment)
    for folder in folders:
        script = folder / Path(words[0]).expanduser()
        if script.is_file():
            if script.suffix in (".sh", ".bash", ".ipynb"):
                raise click.UsageError(f"--smoke takes a Python script, not {words[0]}.")
            return Command(folder, (str(script.resolve()), *words[1:]), environment)
    searched = ", ".join(dict.fromkeys(map(str, folders)))
    raise click.UsageError(f"--smoke: there is no {words[0]} in {searched}.")
