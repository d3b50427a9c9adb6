"""Builds a recipe: gets its Python, chooses the releases, and installs them."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tpumigrate.environment.companions import is_reviewed
from tpumigrate.environment.dependency import Dependency, required
from tpumigrate.environment.lifting import is_built_on_tensorflow
from tpumigrate.smoke.environments.bytecode import link_bytecode
from tpumigrate.smoke.environments.cache import Entry
from tpumigrate.smoke.environments.lenient_uv import lenient_uv
from tpumigrate.smoke.environments.recipe import Recipe
from tpumigrate.smoke.environments.tools import (
    CannotBuild,
    Runner,
    find_micromamba,
    find_uv,
    redacted,
    say,
)

_GET_MICROMAMBA = "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
# Release 66 refuses what older sources have, such as `python_requires=">=3.5.*"`.
_STRICT_SETUPTOOLS_DAY = "2023-01-15"
_UNREADABLE = re.compile(r"([\w.-]+)==\S+\s+has\s+invalid\s+metadata")


def build(recipe: Recipe, entry: Entry, root: Path, locks: Sequence[int]) -> None:
    # Not in the cache, since a requirement's URL may hold credentials.
    with tempfile.TemporaryDirectory(prefix="tpumigrate-install-") as private:
        _Build(recipe, entry, root, locks, Path(private)).run()


class _Build:
    def __init__(
        self, recipe: Recipe, entry: Entry, root: Path, locks: Sequence[int], private: Path
    ) -> None:
        self._recipe, self._entry, self._private = recipe, entry, private
        self._indexes, self._uv = recipe.indexes, find_uv()
        self._releases = private / "releases.txt"
        urls = [self._indexes.main, *self._indexes.extra, *self._indexes.links]
        urls += (pin.url for pin in recipe.requirements)
        self._runner = Runner(root, locks, list(filter(None, urls)))

    def run(self) -> None:
        self._make_venv()
        if self._recipe.day:
            self._uv = lenient_uv(self._uv, self._runner, self._indexes, self._private)
        say("  Choosing releases")
        self._choose_releases(None if self._indexes.is_off else self._recipe.day)
        releases = self._releases.read_text("utf-8")
        say(f"  Installing {len(releases.splitlines())} packages")
        options = ("--no-deps", "--requirements", self._releases)
        self._uv_pip("install the packages", "install", *options)
        self._compile()
        (self._entry.content / "releases.txt").write_text(redacted(releases), "utf-8")

    def _make_venv(self) -> None:
        wanted, others = self._recipe.python, self._recipe.other_pythons
        python = self._installed_python(f"=={wanted}.*")
        micromamba = find_micromamba()
        if python is None and micromamba:
            try:
                python = self._conda_python(micromamba)
            except CannotBuild:
                if not (others and (python := self._installed_python(others))):
                    raise
        python = python or (others and self._installed_python(others))
        venv = str(self._entry.venv)
        words = [self._uv, "venv", "--quiet", "--no-project", "--python", python or wanted, venv]
        doing = f"make an environment with {python}"
        if not python:
            say(f"  Getting Python {wanted} with uv")
            doing = f"get Python {wanted}; install that, or micromamba: {_GET_MICROMAMBA}"
        self._runner.run(doing, words, self._indexes.environment())

    def _installed_python(self, versions: str) -> str | None:
        if "{}.{}.{}".format(*sys.version_info) in SpecifierSet(versions):
            return sys.executable
        find = [self._uv, "python", "find", "--system", "--no-project", "--no-python-downloads"]
        with suppress(CannotBuild):
            output = self._runner.run("find Python", [*find, versions], os.environ)
            return output.rpartition("\n")[2]
        return None

    def _conda_python(self, micromamba: str) -> str:
        version, prefix = self._recipe.python, self._entry.content / "python"
        say(f"  Getting Python {version} from conda-forge")
        create = [micromamba, "create", "--quiet", "--yes", "--prefix", str(prefix)]
        words = [*create, "--override-channels", "--channel", "conda-forge", f"python={version}"]
        # It starts Python, which would find the project's modules in the current folder.
        elsewhere = replace(self._runner, folder=self._private)
        elsewhere.run(f"install Python {version}", words, os.environ)
        return str(prefix / "bin" / "python")

    def _choose_releases(self, day: str | None) -> None:
        dated = self._prefer_releases_before(day) if day else ()
        seen = self._chosen()
        pins = self._resolve_past_unreadable(list(self._recipe.requirements))
        # Other pins have brought these in, and their recent releases fail on an old TensorFlow.
        late = [n for n in self._chosen() - seen if is_built_on_tensorflow(n) and is_reviewed(n)]
        if dated and late:
            try:
                self._resolve([*dated, *map(required, late)], day)
            except CannotBuild:
                return
            self._resolve_past_unreadable(pins)

    def _chosen(self) -> set[str]:
        lines = self._releases.read_text("utf-8").splitlines() if self._releases.exists() else []
        return {line.partition("==")[0] for line in lines}

    def _prefer_releases_before(self, day: str) -> Sequence[Dependency]:
        """uv keeps the releases in its output file wherever the requirements allow them.

        So a pin on something later moves only what it must. Returns what could be met on that day.
        """
        tensorflow, *others = (pin for pin in self._recipe.requirements if not pin.is_url)
        if self._indexes.extra or self._indexes.links:
            # These seldom have dates, so a private name would find only a stranger's package.
            others = [pin for pin in others if is_reviewed(pin.name)]
        series = next(iter(tensorflow.versions)).version.split(".")[:2]
        any_patch = required(f"tensorflow=={'.'.join(series)}.*")
        names = [replace(pin, versions=SpecifierSet()) for pin in others]
        reviewed = [pin for pin in names if is_reviewed(pin.name)]
        attempts = (tensorflow, *others), (any_patch, *names), (any_patch, *reviewed), (any_patch,)
        for attempt in dict.fromkeys(attempts):
            with suppress(CannotBuild):
                self._resolve(attempt, day)
                return attempt
        say(f"  The index shows no releases from before {day}, so later ones may be chosen")
        return ()

    def _resolve_past_unreadable(self, pins: list[Dependency]) -> list[Dependency]:
        """uv refuses metadata that pip once took, such as `pytz>=2011k` in pandas before 0.25."""
        while True:
            try:
                self._resolve(pins)
                return pins
            except CannotBuild as error:
                names = _UNREADABLE.findall(error.output)
                pin = next((pin for pin in pins if pin.name in names and pin.is_exact), None)
                if pin is None:
                    raise
            version = max(Version(bound.version.removesuffix(".*")) for bound in pin.versions)
            later = replace(pin, versions=SpecifierSet(f">{version},<{version.major + 1}"))
            say(f"  `{pin}` gives way to `{later}`, since uv cannot read its metadata.")
            pins = [later if each is pin else each for each in pins]

    def _resolve(self, requirements: Iterable[Dependency], day: str | None = None) -> None:
        constraints = self._recipe.constraints
        self._uv_pip(
            "find releases that fit together",
            "compile",
            self._write("requirements.in", requirements),
            *("--constraints", self._write("constraints.in", constraints)) * bool(constraints),
            *("--output-file", self._releases, "--quiet", "--no-header", "--no-annotate"),
            *(("--exclude-newer", day) if day else ()),
            main_only=day is not None,
        )

    def _compile(self) -> None:
        """The smoke run cannot write bytecode, and would compile TensorFlow at every start."""
        say("  Compiling")
        for folder in self._entry.venv.glob("lib/*/site-packages"):
            link_bytecode(folder, self._entry.other_venvs())
            words = [str(self._entry.python), "-ISm", "compileall", "-qq", "-j0", str(folder)]
            with suppress(CannotBuild):  # Some packages ship files that are not valid Python.
                self._runner.run("compile", words, os.environ)

    def _write(self, name: str, pins: Iterable[Dependency]) -> Path:
        path = self._private / name
        path.write_text("".join(f"{pin.as_argument}\n" for pin in pins), "utf-8")
        return path

    def _uv_pip(self, doing: str, *words: str | Path, main_only: bool = False) -> None:
        command = [self._uv, "pip", *words, "--python", self._entry.python]
        if self._recipe.day and self._recipe.day < _STRICT_SETUPTOOLS_DAY:
            command += ["--build-constraints", self._write("build.in", [required("setuptools<66")])]
        variables = self._indexes.environment(main_only)
        self._runner.run(doing, [*command, *self._indexes.arguments], variables)
