"""Gets a uv that reads the sloppy metadata of old releases, such as `grpcio (>=1.0<2)`."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tpumigrate.smoke.environments.indexes import Indexes
from tpumigrate.smoke.environments.tools import CannotBuild, Runner, say

_LENIENT = "<0.14"


def lenient_uv(uv: str, runner: Runner, indexes: Indexes, folder: Path) -> str:
    """`uv` itself if it will do, or if no other can be had. Else one that is put in `folder`."""
    variables = indexes.environment(main_only=True)
    version = re.match(r"uv ([\d.]+)", runner.run("start", [uv, "--version"], variables))
    if version is None or version[1] in SpecifierSet(_LENIENT):
        return uv
    say(f"  Getting uv{_LENIENT}, since {version[1]} cannot read the metadata of many old releases")
    python = ("--python", sys.executable)
    install = [uv, "pip", "install", "--quiet", "--only-binary=:all:", "--target", str(folder)]
    with suppress(CannotBuild):
        runner.run("get uv", [*install, *python, *indexes.arguments, f"uv{_LENIENT}"], variables)
        if older := shutil.which("uv", path=folder / "bin"):
            # It fails if the user's settings ask for a later one.
            runner.run("read its settings", [older, "pip", "freeze", *python], variables)
            return older
    say(f"  That did not work, so uv {version[1]} goes on")
    return uv
