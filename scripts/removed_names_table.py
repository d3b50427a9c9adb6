"""Write tpumigrate/data/removed_names.json from real releases of Python and NumPy.

    python scripts/removed_names_table.py TF_1_15_PYTHON LATER_PYTHON...

The first Python gives the names that a TensorFlow 1 program could use. Give a later one for each
release of Python and of NumPy that the targets run on; NumPy is read wherever it is installed.

Under "python" and "numpy", each module or module member has the first of those releases from
which on it is missing. "python_methods" and "numpy_methods" do the same for a few classes.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import pkgutil
import subprocess
import sys
import sysconfig
import types
import warnings
from pathlib import Path
from typing import Any, Dict, List

TABLE = Path(__file__).parent.parent / "tpumigrate" / "data" / "removed_names.json"
Members = Dict[str, List[str]]

# These act when they are imported, are no API, or depend on how Python was built.
SKIPPED = {
    "antigravity", "this", "idlelib", "test", "tests", "turtledemo", "turtle", "tkinter",
    "pydoc_data", "ensurepip", "encodings", "curses", "readline", "dbm", "xxlimited", "xxsubtype",
    "f2py", "conftest", "setup", "builtins", "site", "wintypes", "matlib", "doc",
}  # fmt: skip
CLASSES = {
    "python": [
        "array.array", "configparser.ConfigParser", "html.parser.HTMLParser", "threading.Thread",
        "unittest.TestCase", "xml.etree.ElementTree.Element",
    ],
    "numpy": ["numpy.ndarray"],
}  # fmt: skip


def is_public(name: str) -> bool:
    return not name.startswith("_") and name not in SKIPPED


def load(name: str) -> Any:
    with contextlib.suppress(ImportError, AttributeError):
        return importlib.import_module(name)
    parent, _, last = name.rpartition(".")
    return getattr(load(parent), last) if parent and has(load(parent), last) else None


def public_members(owner: Any) -> list[str]:
    """Its own names, without what it only imports for itself."""
    declared = getattr(owner, "__all__", None)

    def is_own(name: str) -> bool:
        value = getattr(owner, name, None)
        if owner.__name__ == "numpy" or name in (declared or ()):
            return True
        if declared is None:
            return not isinstance(value, types.ModuleType)
        return bool(getattr(value, "__module__", None) == owner.__name__)

    return [name for name in {*dir(owner), *(declared or ())} if name[0] != "_" and is_own(name)]


def old_names(library: str) -> Members:
    """The members of each module, of its direct submodules, and of the chosen classes."""
    tops = ["numpy", "numpy.lib"]
    if library == "python":
        folder = sysconfig.get_path("stdlib")
        found = pkgutil.iter_modules([folder, f"{folder}/lib-dynload"])
        tops = [*sys.builtin_module_names, *(module.name for module in found)]
    owners = list(CLASSES[library])
    for top in filter(is_public, tops):
        inner = pkgutil.iter_modules(getattr(load(top), "__path__", []))
        owners += [top, *(f"{top}.{module.name}" for module in inner if is_public(module.name))]
    return {name: public_members(load(name)) for name in owners if load(name)}


def has(owner: Any, member: str) -> bool:
    if member in getattr(owner, "__expired_functions__", ()):  # NumPy's raise when called
        return False
    try:
        # NumPy 2 keeps some methods only to raise an error that names the successor.
        is_array = getattr(owner, "__name__", "") == "ndarray"
        getattr(owner((1, 1)) if is_array else owner, member)
    except (AttributeError, ImportError, RuntimeError):
        return False
    return True


def is_module(name: str) -> bool:
    return isinstance(load(name), types.ModuleType)


def missing(old: Members) -> list[str]:
    gone = []
    for name, members in old.items():
        owner = load(name)
        if owner is None:
            gone.append(name)
        absent = (f"{name}.{member}" for member in members if not has(owner, member))
        gone += [member for member in absent if member not in old and not is_module(member)]
    return gone


def describe(library: str, old: Members | None) -> Any:
    """Runs in the Python that is being examined."""
    warnings.simplefilter("ignore")
    if old is None:
        return old_names(library)
    if library == "python":
        return sys.version_info[:2], missing(old)
    if not importlib.util.find_spec("numpy"):
        return None
    return [int(part) for part in load("numpy").__version__.split(".")[:2]], missing(old)


def ask(python: str, library: str, old: Members | None) -> Any:
    # Without site-packages, where setuptools has a distutils of its own.
    flags = ["-I", "-S"] if library == "python" else []
    command = [python, *flags, __file__, "--describe", library]
    output = subprocess.check_output(command, input=json.dumps(old), text=True)
    return json.loads(output.splitlines()[-1])


def removals(library: str, first: str, later: list[str]) -> dict[str, str]:
    old = ask(first, library, None)
    answers = sorted(filter(None, (ask(python, library, old) for python in later)), reverse=True)
    since: dict[str, str] = {}
    gone = set(answers[0][1])
    for (major, minor), names in answers:
        gone &= set(names)
        since.update(dict.fromkeys(gone, f"{major}.{minor}"))
    # A module that went as a whole stands for its members.
    return {n: v for n, v in sorted(since.items()) if since.get(n.rpartition(".")[0]) != v}


def main(first: str, *later: str) -> None:
    table: dict[str, Any] = {"format": 1}
    for library, classes in CLASSES.items():
        since = removals(library, first, list(later))
        methods = {n: v for n, v in since.items() if n.rpartition(".")[0] in classes}
        table[library] = {name: since[name] for name in since if name not in methods}
        table[f"{library}_methods"] = methods
    TABLE.write_text(json.dumps(table, indent=0) + "\n")


if __name__ == "__main__":
    if sys.argv[1] == "--describe":
        print(json.dumps(describe(sys.argv[2], json.load(sys.stdin))))
    else:
        main(*sys.argv[1:])
