"""The module paths of standalone Keras 2.2."""

import ast
from functools import cache

from tpumigrate.analysis.keras_era import runs_as_tf1
from tpumigrate.codemods.api.library_uses import Use, Wanted, exposed_uses, redirect, root_of
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.names import tables

RULE = Rule(
    "keras-path",
    "api",
    "Take standalone Keras 2.2's names from their public modules.",
    "`keras.layers.core`, `keras.engine`, `keras.utils.np_utils` and their kin are gone from Keras "
    "2.15 and tf-keras. A class or function that both still have is taken from its public place, "
    "and the session functions from `tf.compat.v1.keras.backend`. Any other is reported. On the "
    "keras target, TensorFlow 2 code moves to Keras 3, so its old paths are only reported.",
    before="import tensorflow as tf\nfrom keras.layers.core import Dense\n",
    after="import tensorflow as tf\nfrom keras.layers import Dense\n",
    errors=("No module named 'keras.engine'", "cannot import name 'np_utils'"),
)

_V1 = "tensorflow.compat.v1."


@cache
def _wanted() -> Wanted:
    table = tables.load("keras_paths")
    return Wanted([*table["modules"], *table["names"]])


@RULE.on(ast.Module)
def use_public_paths(file: Editor, _root: ast.Module) -> None:
    if "keras" not in file.module.imported_packages:
        return
    uses = [use for use in exposed_uses(file, _wanted()) if use.node not in file.claimed]
    inner = {getattr(use.node, "value", None) for use in uses}
    settled: set[ast.AST] = set()
    for use in sorted(uses, key=lambda use: not isinstance(use.node, ast.alias)):
        if use.node in inner or root_of(use.node) in settled:
            continue
        if isinstance(use.node, ast.alias):
            settled |= _move_import(file, use, use.node)
        else:
            _move(file, use, _successor(use.name))


def _successor(name: str) -> str | None:
    new = tables.load("keras_paths")["names"].get(name)
    return new and _as_destination(new)


def _as_destination(name: str) -> str:
    """The dotted name in the form `module:member`."""
    if name.startswith(_V1):
        return f"tf:{name.removeprefix(_V1)}"
    return ":".join(name.rsplit(".", 1))


def _move_import(file: Editor, use: Use, alias: ast.alias) -> set[ast.AST]:
    """Returns the uses of the imported name that need nothing more."""
    module, name = file.module, use.name
    if alias.name == "*":
        _move(file, use, "keras.layers:*" if name.startswith("keras.layers.") else None)
        return set()
    roots = module.uses(module.binding_of(alias))
    if name not in tables.load("keras_paths")["modules"]:
        _move(file, use, _successor(name))
    elif "." in alias.name and not alias.asname:
        _move(file, use, "keras:")
        return set()
    else:
        members = {getattr(module.parents[root], "attr", "") for root in roots}
        if not all(_successor(f"{name}.{member}") for member in members):
            _move(file, use, None)
        elif home := _common_home(name, members):
            _move(file, use, home)
        elif roots:
            return set()  # each use is moved, and the import goes with the last
        else:
            _move(file, use, None)
    return set(roots)


def _common_home(old_module: str, members: set[str]) -> str | None:
    """The one module that has all these members under the same names."""
    names = tables.load("keras_paths")["names"]
    if not members and old_module.startswith(("keras.layers.", "keras.utils.")):
        return ":".join(old_module.split(".")[:2])
    moves = {member: names[f"{old_module}.{member}"].rpartition(".") for member in members}
    homes = {home for home, _, _ in moves.values()}
    if len(homes) > 1 and "keras.backend" in homes:
        homes = {"keras.backend"}  # the next pass moves the session functions on from there
    if len(homes) != 1 or any(member != new for member, (_, _, new) in moves.items()):
        return None
    home = homes.pop()
    return _as_destination(home) if "." in home else f"{home}:"


def _move(file: Editor, use: Use, to: str | None) -> None:
    problem = f"`{use.name.removesuffix('.*')}` is not in Keras 2.15 or later."
    is_tf1 = runs_as_tf1(file.project, file.versions, file.module.path)
    new = (to or "").replace("tf:", "tf.compat.v1.").replace(":", ".").rstrip(".*")
    if not to:
        # On the keras target, the tf-keras rule reports such an import.
        if not (file.target == "keras" and is_tf1 and isinstance(use.node, ast.alias)):
            file.manual(RULE, use.node, f"{problem} Look for its successor in the public API.")
    elif file.target == "keras" and not is_tf1:
        file.manual(RULE, use.node, f"{problem} Keras 2 has it as `{new}`; check Keras 3.")
    elif file.fix(RULE, use.node, f"{problem} `{new}` takes its place."):
        file.claim(use.node)
        redirect(file, use, to)
