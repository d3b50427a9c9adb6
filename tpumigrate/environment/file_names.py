"""Recognizes dependency files and setup scripts by their names."""

import re
from pathlib import Path
from typing import Literal

Kind = Literal["requirements", "constraints", "python", "toml", "other"]

_KINDS: dict[Kind, re.Pattern[str]] = {
    "constraints": re.compile(r".*constraints.*\.(txt|in)"),
    "requirements": re.compile(r".*requirements.*\.(txt|in|pip)"),
    "python": re.compile(r"setup\.py"),
    "toml": re.compile(r"pyproject\.toml|Pipfile"),
    "other": re.compile(r"setup\.cfg|environment\.ya?ml"),
}
_SCRIPT = re.compile(
    r"(?i)(.*\.)?(docker|container)file([.-].*)?|makefile|tox\.ini|.*\.(sh|bash|slurm|sbatch|ya?ml)"
)
PROSE = re.compile(r"(?i)readme(\.txt)?|.*\.(md|rst)")
LOCK_FILES = ("Pipfile.lock", "poetry.lock", "uv.lock")


def kind_by_name(path: Path) -> Kind | None:
    name = path.name
    if name.endswith((".txt", ".in")) and path.parent.name == "requirements":
        name = f"requirements-{name}"
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(name)), None)


def is_dependency_file(path: Path) -> bool:
    """By its name. Other files are found by an include, or as conda's by their content."""
    return kind_by_name(path) is not None


def is_setup_script(path: Path) -> bool:
    name = path.name
    return bool(name in LOCK_FILES or _SCRIPT.fullmatch(name) or PROSE.fullmatch(name))
