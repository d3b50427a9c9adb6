"""What the native rules need to know about one file, before any file is edited."""

import ast
import re
from dataclasses import dataclass

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.scopes import Binding
from tpumigrate.analysis.syntax import called_name
from tpumigrate.analysis.tree import is_none, position
from tpumigrate.codemods.native import reasons
from tpumigrate.codemods.native.flag_reads import FlagReads, collect_flag_reads
from tpumigrate.codemods.native.graph_habits import Habit, habits_of, patched_paths
from tpumigrate.codemods.native.log_setup import LogSetup, collect_log_setup
from tpumigrate.codemods.native.reasons import Reason
from tpumigrate.codemods.native.rules import FLAGS, IMPORT, LOGGING
from tpumigrate.codemods.native.tensor_use import has_switch, may_make_tensors
from tpumigrate.codemods.native.uses import Use, is_top, path_of, v1_uses
from tpumigrate.editing.editor import Editor
from tpumigrate.names import native
from tpumigrate.names.spelling import V1, compat_version, is_tensorflow

ABSL_MODULES = ("app", "flags", "logging")
_IMPORT_BY_NAME = {"import_module", "__import__", "run_module"}
_IMPORT_BY_PATH = {"load_source", "load_module", "exec_module", "run_path"}


@dataclass
class Traits:
    leaves_compat_v1: bool
    """Its `tf` is `compat.v1`, and is to become plain `tensorflow`."""
    obstacle: Reason | None
    """Why it cannot be edited."""
    habits: set[Habit]
    patched: set[str]
    flag_reads: FlagReads
    log_setup: LogSetup
    makes_tensors: bool
    has_switch: bool
    hides_imports: bool
    """It loads modules by a name or a path that may be the project's."""
    taken_names: set[str]
    """Of absl's modules, the names that mean something else here."""


def collect_traits(file: Editor) -> Traits:
    module = file.module
    uses = v1_uses(module)
    leaves = _leaves_compat_v1(module, uses)
    return Traits(
        leaves,
        _obstacle_to_import(file, uses) if leaves else _obstacle_to_names(file),
        set(habits_of(module, uses)),
        patched_paths(module),
        collect_flag_reads(module, file.project, uses),
        collect_log_setup(file, uses),
        may_make_tensors(module, file.project),
        has_switch(module),
        _hides_imports(file),
        {name for name in ABSL_MODULES if is_taken(file, name)},
    )


def top_imports(module: Module) -> list[Binding]:
    """The imports of `tensorflow` itself, or of one of its `compat` versions."""
    bindings = (module.binding_of(alias) for alias in module.nodes(ast.alias))
    return sorted((b for b in bindings if is_top(b.imported)), key=lambda b: position(b.node))


def is_taken(file: Editor, name: str) -> bool:
    """An alias such as `flags = tf.flags` gives its name up, unless another file uses it."""
    module = file.module
    bindings = module.all_bindings(name)
    if not bindings:
        return module.mentions(name)
    if all(binding.imported == f"absl.{name}" for binding in bindings):
        return False
    is_shared = name in file.project.reexports_in_use.get(module.path, ())
    return is_shared or len(bindings) > 1 or not is_absl_alias(file, bindings[0])


def is_absl_alias(file: Editor, binding: Binding) -> bool:
    """Whether this is a module-level name for `tf.flags`, `tf.logging` or `tf.app` that can go."""
    module, target = file.module, file.module.target_of(binding) or ""
    if compat_version(target) != "v1" or not re.fullmatch(
        r"(app\.)?flags|logging|app", path_of(target)
    ):
        return False
    statement = module.statement_of(binding.node)
    is_simple = len(getattr(statement, "targets", ())) < 2 and statement in module.root.body
    is_own = is_tensorflow(binding.imported or "tensorflow")
    is_shared = binding.name in file.project.reexports_in_use.get(module.path, ())
    nodes = [binding.node, *module.uses(binding)]
    return (
        is_simple
        and is_own
        and not is_shared
        and len(module.all_bindings(binding.name)) == 1
        and all(file.allows(LOGGING if "logging" in target else FLAGS, node) for node in nodes)
    )


def _hides_imports(file: Editor) -> bool:
    for call in file.module.nodes(ast.Call):
        if called_name(call) in _IMPORT_BY_NAME:
            match call.args:
                case [ast.Constant(value=str(name))]:
                    if file.project.locate(file.module.path, name):
                        return True
                case _:
                    return True
        elif called_name(call) in _IMPORT_BY_PATH:
            return True
    return False


def _leaves_compat_v1(module: Module, uses: list[Use]) -> bool:
    tops = {(binding.name, binding.imported) for binding in top_imports(module)}
    if ("tf", V1) in tops or (tops and all(imported == V1 for _, imported in tops)):
        return True
    imported = (module.binding_of(alias).imported or "" for alias in module.nodes(ast.alias))
    has_v1_names = bool(uses) or any(compat_version(name) == "v1" for name in imported)
    return has_v1_names and not tops and not module.is_native


def _obstacle_to_import(file: Editor, uses: list[Use]) -> Reason | None:
    module = file.module
    tops = top_imports(module)
    if any(binding.imported == "tensorflow" for binding in tops) and not module.is_native:
        return reasons.REBOUND_TF
    if any(map(is_tensorflow, module.star_imports)):
        return reasons.REBOUND_TF
    identifiers = {binding.name for binding in tops if binding.imported == V1}
    for name in (name for identifier in identifiers for name in module.loads.get(identifier, ())):
        values = {b.imported for b in module.bindings(name) if not is_none(b.value)}
        if V1 in values and len(values) > 1:
            return reasons.REBOUND_TF
    in_magics = any(re.search(rf"\b{n}\.", magic) for n in identifiers for magic in file.magics)
    if in_magics or _runs_text(module):
        return reasons.TF_IN_TEXT
    changing = (
        u.root for u in uses if u.top and native.same_object(u.member, file.target) != u.member
    )
    if not all(
        file.allows(IMPORT, node) for node in (module.root, *(b.node for b in tops), *changing)
    ):
        return reasons.SWITCHED_OFF
    return None


def _obstacle_to_names(file: Editor) -> Reason | None:
    """A later run with `--source tf1` would read TensorFlow 2's names as TensorFlow 1's."""
    is_settled = file.module.is_native or file.version == "tf2" or not top_imports(file.module)
    return None if is_settled else reasons.UNKNOWN_VERSION


def _runs_text(module: Module) -> bool:
    """`eval` and `exec` see the module's `tf`, unless they are given their own globals."""
    for name in (*module.loads.get("eval", ()), *module.loads.get("exec", ())):
        call = module.parents[name]
        if not module.bindings(name) and isinstance(call, ast.Call) and call.func is name:
            if len(call.args) == 1 or "globals()" in ast.unparse(call):
                return True
    return False
