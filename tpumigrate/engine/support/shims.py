"""Generates a shim: a module that imitates a whole TensorFlow 1 module, name by name.

One is written only where a project passes such a module around or re-exports it.
"""

from tpumigrate.config.settings import Target
from tpumigrate.names.shims import needs_shim, shim_members
from tpumigrate.names.spelling import V1, is_within, shim_for, short


def _import(module: str) -> tuple[str, str]:
    """An alias for a module and the statement that binds it. A star import skips the alias."""
    if module == "tf":
        return "_tf", f"import {V1} as _tf"
    alias = "_" + module.removeprefix("tpu_support.").replace(".", "_")
    # Not `import a.b.c as x`, which fails where a star import has hidden `b`, as in tf_slim.
    package, _, last = module.rpartition(".")
    if is_within(package, "tpu_support"):
        package = ".." + package.partition(".")[2]
    statement = f"import {last} as {alias}"
    return alias, f"from {package} {statement}" if package else statement


def render_shim(module: str, target: Target) -> str:
    imports, lines = set(), []
    for member, replacement in shim_members(module, target).items():
        to = (
            f"tpu_support.{shim_for(replacement.name)}:"
            if needs_shim(replacement)
            else replacement.to
        )
        source, _, path = (to or "").partition(":")
        alias, statement = _import(source)
        imports.add(statement)
        imports.update(_import(f"tpu_support.{needed}")[1] for needed in replacement.needs)
        lines.append(f"{member} = {alias}.{path}" if path else f"{member} = {alias}")
    docstring = f'"""The names of `{short(module)}` that TensorFlow 2 can still provide."""'
    ordered = sorted(imports, key=lambda statement: (statement.startswith("from"), statement))
    return "\n".join([docstring, "", *ordered, "", *lines, ""])
