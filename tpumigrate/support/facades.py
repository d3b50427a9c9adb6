"""Generates a module that stands in for a whole TensorFlow module, name by name.

One is written only where a project passes such a module around or re-exports it.
"""

import keyword
from functools import cache

from tpumigrate.names.spelling import V1, facade_for, is_within, short
from tpumigrate.names.verdicts import Verdict, members_of, verdict_for
from tpumigrate.settings import Target


@cache
def _members(module: str, target: Target) -> dict[str, Verdict]:
    found = {}
    for member in members_of(module, target):
        verdict = verdict_for(f"{module}.{member}", target)
        if verdict is None or member == "python" or keyword.iskeyword(member):
            continue
        if has_facade(verdict.name, target) if _needs_facade(verdict) else verdict.to:
            found[member] = verdict
    return found


def _needs_facade(verdict: Verdict) -> bool:
    return verdict.is_module and not verdict.whole


def has_facade(module: str, target: Target) -> bool:
    """All of contrib at once would bring every support module with it."""
    return module != "tensorflow.contrib" and bool(_members(module, target))


def _import(module: str) -> tuple[str, str]:
    """A private alias for a module, which a star import does not pass on, and its import."""
    if module == "tf":
        return "_tf", f"import {V1} as _tf"
    alias = "_" + module.removeprefix("tpu_support.").replace(".", "_")
    # Not `import a.b.c as x`, which fails where a star import has hidden `b`, as in tf_slim.
    package, _, last = module.rpartition(".")
    if is_within(package, "tpu_support"):
        package = ".." + package.partition(".")[2]
    statement = f"import {last} as {alias}"
    return alias, f"from {package} {statement}" if package else statement


def render_facade(module: str, target: Target) -> str:
    imports, lines = set(), []
    for member, verdict in _members(module, target).items():
        to = f"tpu_support.{facade_for(verdict.name)}:" if _needs_facade(verdict) else verdict.to
        source, _, path = (to or "").partition(":")
        alias, statement = _import(source)
        imports.add(statement)
        imports.update(_import(f"tpu_support.{needed}")[1] for needed in verdict.needs)
        lines.append(f"{member} = {alias}.{path}" if path else f"{member} = {alias}")
    docstring = f'"""The names of `{short(module)}` that TensorFlow 2 can still provide."""'
    ordered = sorted(imports, key=lambda statement: (statement.startswith("from"), statement))
    return "\n".join([docstring, "", *ordered, "", *lines, ""])
