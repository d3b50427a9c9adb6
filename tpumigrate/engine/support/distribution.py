"""Which packages `pip install` takes from a project, as far as its setuptools settings show."""

import ast
import configparser
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeGuard

import tomli

from tpumigrate.analysis.tree import TooDeep, parse


@dataclass
class Distribution:
    """A project that pip can install. Unless a literal setting says otherwise, all of it ships."""

    file: Path
    """The file that lists the packages."""
    source_root: Path
    """The folder that holds the top-level packages."""
    include: list[str] = field(default_factory=lambda: ["*"])
    exclude: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    """The top-level modules."""

    def dotted(self, folder: Path) -> str:
        return ".".join(folder.relative_to(self.source_root).parts)

    def ships_package(self, folder: Path) -> bool:
        if self.source_root not in folder.parents:
            return False
        name = self.dotted(folder)
        is_included = any(fnmatchcase(name, pattern) for pattern in self.include)
        return is_included and not any(fnmatchcase(name, pattern) for pattern in self.exclude)

    def ships_file(self, path: Path) -> bool:
        if path.parent == self.source_root:
            return path.stem in self.modules
        return (path.parent / "__init__.py").exists() and self.ships_package(path.parent)


def read_distribution(folder: Path) -> Distribution | None:
    """None if the folder has no `setup.py`, and no `pyproject.toml` that describes a build."""
    readers = {"pyproject.toml": _pyproject, "setup.cfg": _setup_cfg, "setup.py": _setup_py}
    found = {}
    for name, read in readers.items():
        try:
            settings = read((folder / name).read_text(encoding="utf-8-sig", errors="replace"))
        except OSError:
            continue
        except (SyntaxError, TooDeep, ValueError, TypeError, AttributeError, configparser.Error):
            settings = {}
        if settings is not None:
            found[name] = settings
    if not found:
        return None
    name = max(found, key=lambda name: bool(found[name]))
    settings = found[name]
    where = settings.get("where") or (["src"] if (folder / "src").is_dir() else ["."])
    include = settings.get("include", [] if "modules" in settings else ["*"])
    return Distribution(
        folder / name,
        folder / where[0],
        include,
        settings.get("exclude", []),
        settings.get("modules", []),
    )


Options = dict[str, list[str]]
"""Any of `where`, `include`, `exclude` and `modules`."""


def _options(**values: Any) -> Options:
    """Drop the values that are not known to be strings."""
    lists = {key: [value] if isinstance(value, str) else value for key, value in values.items()}
    return {
        key: list(value)
        for key, value in lists.items()
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    }


def _setup_py(text: str) -> Options:
    calls = (node for node in ast.walk(parse(text)) if _calls(node, "setup"))
    arguments = {keyword.arg: keyword.value for call in calls for keyword in call.keywords}
    packages, folders = arguments.get("packages"), _literal(arguments.get("package_dir")) or {}
    modules = _literal(arguments.get("py_modules"))
    if packages is None:
        return _options(where=folders.get(""), modules=modules)
    search = {"where": folders.get("", "."), "include": _literal(packages) or ["*"]}
    if _calls(packages, "find_packages", "find_namespace_packages"):
        names = ("where", "exclude", "include")
        search |= dict(zip(names, map(_literal, packages.args), strict=False))
        search |= {k.arg: _literal(k.value) for k in packages.keywords if k.arg in names}
    return {"include": ["*"]} | _options(**search, modules=modules)


def _calls(node: ast.AST, *names: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names


def _literal(node: ast.expr | None) -> Any:
    try:
        return node and ast.literal_eval(node)
    except ValueError:
        return None


def _pyproject(text: str) -> Options | None:
    tables = tomli.loads(text)
    tools = tables.get("tool", {})
    if not ("project" in tables or "build-system" in tables or "poetry" in tools):
        return None
    setuptools = tools.get("setuptools", {})
    packages = setuptools.get("packages")
    search = {"where": setuptools.get("package-dir", {}).get(""), "include": packages}
    if isinstance(packages, dict):
        search |= {"include": ["*"], **packages.get("find", {})}
    return _options(**search, modules=setuptools.get("py-modules"))


def _setup_cfg(text: str) -> Options | None:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    if not parser.has_section("options"):
        return None

    def words(section: str, key: str) -> list[str] | None:
        return parser.get(section, key, fallback="").replace(",", " ").split() or None

    packages = words("options", "packages")
    folders = "".join(words("options", "package_dir") or ())
    search = {"where": [folders[1:]] if folders.startswith("=") else None, "include": packages}
    if packages and packages[0].startswith("find") and packages[0].endswith(":"):
        found = {
            key: words("options.packages.find", key) for key in ("where", "include", "exclude")
        }
        search |= {"include": ["*"]} | {key: value for key, value in found.items() if value}
    return _options(**search, modules=words("options", "py_modules"))
