"""The files of `tpu_support` that a set of imports needs, and the packages that those need."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from tpumigrate.analysis.scopes import imported_name
from tpumigrate.config.settings import Target
from tpumigrate.engine.support.shims import render_shim
from tpumigrate.names.shims import has_shim
from tpumigrate.names.spelling import behind_shim

_SHIM_PACKAGE = '''"""Stand-ins for whole TensorFlow 1 modules."""

import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
'''


@cache
def source_of(module: str, target: Target) -> tuple[str, str] | None:
    """The relative path and text of a module, named without its `tpu_support.`."""
    base = module.replace(".", "/")
    if module in ("contrib", "moved"):
        return f"{base}/__init__.py", _SHIM_PACKAGE
    if original := behind_shim(module):
        is_module = module.count(".") == 1 and has_shim(original, target)
        return (f"{base}.py", render_shim(original, target)) if is_module else None
    for path in (f"{base}/__init__.py".lstrip("/"), f"{base}.py"):
        resource = files("tpumigrate.templates") / "support" / path
        if resource.is_file():
            return path, resource.read_text(encoding="utf-8")
    return None


@cache
def _imports_of(path: str, text: str) -> list[str]:
    """Absolute names, with this package called `tpu_support`."""
    package = ["tpu_support", *path.split("/")[:-1]]
    names = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            base = package[: len(package) - level + 1] if level else []
            names += [".".join([*base, imported_name(node, a).lstrip(".")]) for a in node.names]
    return names


def _modules_in(name: str) -> Iterator[str]:
    parts = name.split(".")[1:]
    return (".".join(parts[:length]) for length in range(len(parts) + 1))


def bundle(imported: Iterable[str], target: Target) -> tuple[dict[str, str], set[str]]:
    """Text by path inside the package, and the top-level names imported from outside it."""
    texts: dict[str, str] = {}
    outside, waiting = set(), list(imported)
    while waiting:
        name = waiting.pop()
        if not name.startswith("tpu_support."):
            outside.add(name.partition(".")[0])
            continue
        for found in filter(None, (source_of(module, target) for module in _modules_in(name))):
            if found[0] not in texts:
                texts[found[0]] = found[1]
                waiting += _imports_of(*found)
    return texts, outside
