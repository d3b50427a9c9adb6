"""Which releases of other packages work beside each TensorFlow, and which modules they provide.

`scripts/companions/write_table.py` writes the table, by installing and using each release.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

Runtime = Literal["estimator", "keras", "keras-tpu"]
"""On Python 3.11: TensorFlow 2.15.1; 2.22 with tf-keras; tensorflow-tpu 2.19.1 with tf-keras."""


class Companion(NamedTuple):
    name: str
    """Normalized: `tf-slim` for `TF_Slim`."""
    oldest: str | None
    """The oldest release that is known to install and work. None if none does."""
    newest: str | None
    needs: tuple[str, ...]
    """Requirements to install with it, which it leaves out or states too loosely."""
    problem: str | None
    """For the user: why no release works, or what part does not."""
    failing_modules: tuple[str, ...]
    """Submodules that cannot be imported, though the rest works."""
    without_tensorflow: tuple[str, ...] | None
    """The other requirements of `newest`, if pip would install `tensorflow` for it.

    That overwrites `tensorflow-tpu`, so on a TPU the package is installed with `--no-deps`.
    """


def companion(name: str, runtime: Runtime) -> Companion | None:
    """For a normalized name. None for a package that is not in the table."""
    if not (row := _table()["packages"].get(name, {}).get(runtime)):
        return None
    others = row.get("without_tensorflow")
    return Companion(
        name=name,
        oldest=row.get("oldest"),
        newest=row.get("newest"),
        needs=tuple(row.get("needs", ())),
        problem=row.get("problem"),
        failing_modules=tuple(row.get("failing_modules", ())),
        without_tensorflow=None if others is None else tuple(others),
    )


def package_of(module: str) -> str | None:
    """The package to install for a dotted name, such as `pillow` for `PIL.Image`."""
    return next(iter(_providers(module)), None)


def providers_of(module: str) -> frozenset[str]:
    """Every package that a project may require in order to get `module`."""
    return frozenset(_providers(module))


def is_reviewed(package: str) -> bool:
    """Whether the table names this package, which is then a public one."""
    return any(package in providers for providers in _table()["modules"].values())


def tensorflow_requires(runtime: Runtime) -> Mapping[str, str]:
    """The versions that this TensorFlow itself requires on Linux, by normalized name."""
    return _table()["tensorflow_requires"][runtime]


def _providers(module: str) -> list[str]:
    modules = _table()["modules"]
    while module and module not in modules:
        module = module.rpartition(".")[0]
    return modules.get(module, [])


@cache
def _table() -> dict[str, Any]:
    return json.loads((files("tpumigrate") / "data" / "companions.json").read_bytes())
