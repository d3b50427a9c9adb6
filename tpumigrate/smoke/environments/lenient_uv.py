"""Gets a uv that reads the sloppy metadata of old releases, such as `grpcio (>=1.0<2)`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from textwrap import indent

from packaging.version import Version

from tpumigrate.smoke.environments.indexes import Indexes
from tpumigrate.smoke.environments.tools import CannotBuild, Runner, say

_FIRST_STRICT = Version("0.14")
_LENIENT = "uv==0.13.*"
_VERSION = re.compile(r"^uv (\d+(?:\.\d+)*)", re.MULTILINE)
_EXTRA_INDEXES = ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_PYTHON = ("--python", sys.executable)


def lenient_uv(uv: str, runner: Runner, indexes: Indexes, private: Path) -> str:
    """`uv` itself if it will do, or if no other can be had. Else one in the `private` folder."""
    variables = indexes.environment()
    version = _VERSION.search(runner.run("start", [uv, "--version"], variables))
    if indexes.is_off or version is None or Version(version[1]) < _FIRST_STRICT:
        return uv
    say(f"  Getting {_LENIENT}, since {version[1]} cannot read the metadata of many old releases")
    try:
        # Away from the project's settings, since the result is a program that is run.
        older = _fetch(uv, replace(runner, folder=private), indexes)
        runner.run("work with these settings", [older, "pip", "freeze", *_PYTHON], variables)
    except CannotBuild as error:
        say(f"  Going on with {version[1]}: {error}\n{indent(error.output, '    ')}".rstrip())
        return uv
    return older


def _fetch(uv: str, runner: Runner, indexes: Indexes) -> str:
    """Not from the extra indexes that the environment or the project names."""
    variables = {k: v for k, v in indexes.environment().items() if k not in _EXTRA_INDEXES}
    folder = runner.folder / "uv"
    options = ("--quiet", "--only-binary=:all:", "--target", folder, *_PYTHON)
    runner.run("get it", [uv, "pip", "install", *options, _LENIENT], variables)
    return str(folder / "bin" / "uv")
