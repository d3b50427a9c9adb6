"""Which packages `pip install` takes from a project, as far as its setuptools settings show."""

import ast
import configparser
import re
from collections import Counter
from dataclasses import dataclass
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
    include: list[str]
    exclude: list[str]
    modules: list[str]
    """The top-level modules."""
    package_names: dict[Path, str]
    """The folders that `package_dir` installs under a name of its own."""
    scripts: list[Path]
    """The files that are installed as commands, apart from the folder that they are in."""
    is_computed: bool
    """Only running `setup.py` would show the packages."""

    def dotted(self, folder: Path) -> str:
        """The name that a folder would be installed under; empty if it could not be installed."""
        for above in (folder, *folder.parents):
            if above in self.package_names:
                return ".".join([self.package_names[above], *folder.relative_to(above).parts])
            if above == self.source_root:
                return ".".join(folder.relative_to(above).parts)
        return ""

    def ships_package(self, folder: Path) -> bool:
        name = self.dotted(folder)
        is_included = bool(name) and any(fnmatchcase(name, pattern) for pattern in self.include)
        return is_included and not any(fnmatchcase(name, pattern) for pattern in self.exclude)

    def ships_file(self, path: Path) -> bool:
        name = self.dotted(path.parent)
        if not name:
            return path.parent == self.source_root and path.stem in self.modules
        is_package = name in self.include or (path.parent / "__init__.py").exists()
        return is_package and self.ships_package(path.parent)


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
    name = max(found, key=lambda name: bool(found[name].keys() & {"include", "modules"}))
    settings = found[name]
    folders = dict(
        entry.partition("=")[::2] for each in found.values() for entry in each.get("folders", ())
    )
    is_listed = "include" in settings or "modules" in settings
    has_src_layout = not is_listed and any(folder.glob("src/**/*.py"))
    root = folders.pop("", "src" if has_src_layout else ".")
    return Distribution(
        folder / name,
        folder / (settings.get("where") or [root])[0],
        settings.get("include", [] if is_listed else ["*"]),
        settings.get("exclude", []),
        settings.get("modules", []),
        {folder / path: package for package, path in folders.items()},
        [folder / script for each in found.values() for script in each.get("scripts", ())],
        "computed" in settings,
    )


Options = dict[str, list[str]]
"""Any of `where`, `include`, `exclude`, `modules`, `scripts`, `folders` and `computed`.

`folders` is `package_dir`, as `package=path`. `computed` names the settings that are not literals.
"""


def _options(**values: Any) -> Options:
    """Drop the values that are not known to be strings."""
    lists = {key: [value] if isinstance(value, str) else value for key, value in values.items()}
    return {
        key: list(value)
        for key, value in lists.items()
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    }


def _folders(package_dir: Any) -> list[str] | None:
    is_known = isinstance(package_dir, dict)
    return [f"{package}={path}" for package, path in package_dir.items()] if is_known else None


def _setup_py(text: str) -> Options:
    tree = parse(text)
    constants = _constants(tree)

    def resolved(node: ast.expr) -> ast.expr:
        return constants.get(node.id, node) if isinstance(node, ast.Name) else node

    calls = (node for node in ast.walk(tree) if _calls(node, "setup"))
    arguments = {
        keyword.arg: resolved(keyword.value) for call in calls for keyword in call.keywords
    }
    # `**settings` may hold the packages.
    packages = arguments.get("packages", arguments.get(None))
    search = {"include": packages} if packages else {}
    if packages and _calls(packages, "find_packages", "find_namespace_packages"):
        names = ("where", "exclude", "include")
        search = dict(zip(names, packages.args, strict=False))
        search |= {keyword.arg: keyword.value for keyword in packages.keywords if keyword.arg}
    known = _options(**{key: _literal(resolved(node)) for key, node in search.items()})
    others = _options(
        modules=_literal(arguments.get("py_modules")),
        scripts=_literal(arguments.get("scripts")),
        folders=_folders(_literal(arguments.get("package_dir"))),
        computed=sorted(search.keys() - known.keys()) or None,
    )
    return ({"include": ["*"]} if packages else {}) | known | others


def _constants(tree: ast.Module) -> dict[str, ast.expr]:
    """The values of the module's variables that are assigned once and never changed."""
    changes: Counter[str] = Counter()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            changes[node.id] += 1
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name):
            changes[node.value.id] += 1  # as in `PACKAGES.append(...)`
    values = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if value and changes[name] == 1:
                    values[name] = value
    return values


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
    search = {"folders": _folders(setuptools.get("package-dir")), "include": packages}
    if isinstance(packages, dict):
        search |= {"include": ["*"], **packages.get("find", {})}
    return _options(
        **search, modules=setuptools.get("py-modules"), scripts=setuptools.get("script-files")
    )


def _setup_cfg(text: str) -> Options | None:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    if not parser.has_section("options"):
        return None

    def words(section: str, key: str) -> list[str] | None:
        return parser.get(section, key, fallback="").replace(",", " ").split() or None

    packages = words("options", "packages")
    folders = re.sub(r"[ \t]*=[ \t]*", "=", parser.get("options", "package_dir", fallback=""))
    search = {"folders": folders.replace(",", " ").split(), "include": packages}
    if packages and packages[0].startswith("find") and packages[0].endswith(":"):
        found = {
            key: words("options.packages.find", key) for key in ("where", "include", "exclude")
        }
        search |= {"include": ["*"]} | {key: value for key, value in found.items() if value}
    return _options(
        **search, modules=words("options", "py_modules"), scripts=words("options", "scripts")
    )
