"""Decides what becomes of an import or an alias that holds a moved name.

It is bound to the replacement if that is the smaller change, or if other code may use it.
Otherwise it is removed, and each use is spelled out.
"""

import ast
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tpumigrate.analysis import exports
from tpumigrate.analysis.module import Reference
from tpumigrate.analysis.scopes import Binding
from tpumigrate.codemods.api.moved_names.destinations import destination, replacement_of
from tpumigrate.editing.editor import Editor
from tpumigrate.names.public_api import as_import
from tpumigrate.names.replacements import dotted, extend
from tpumigrate.names.spelling import is_from_the_top, without_compat


class Action(Enum):
    KEEP = auto()
    """It is an assignment, whose value is replaced like any other use."""
    REBIND = auto()
    REMOVE = auto()
    DISABLE = auto()
    """None of its uses has a replacement, so it is bound to a placeholder that raises."""


@dataclass(frozen=True)
class Plan:
    action: Action
    unchanged_uses: list[Reference] = field(default_factory=list)
    """The uses that still work as they are written."""
    to: str | None = None
    """What `REBIND` binds it to; None if the name has no replacement."""


class MovedBinding(NamedTuple):
    file: Editor
    binding: Binding
    name: str
    """The moved name that it holds."""
    uses: list[Reference]

    @property
    def node(self) -> ast.AST:
        return self.binding.value or self.binding.node

    @property
    def is_dotted_import(self) -> bool:
        """As in `import tensorflow.contrib.slim`, which binds `tensorflow`."""
        return self.binding.imported == self.binding.name

    @property
    def is_public(self) -> bool:
        return exports.is_public(self.file.module, self.binding, bool(self.uses))

    @property
    def is_used_by_other_files(self) -> bool:
        return exports.is_used_by_other_files(self.file.project, self.file.module, self.binding)

    @property
    def must_keep_its_name(self) -> bool:
        """Some use cannot be spelled out: it is elsewhere, or may mean another binding."""
        is_ambiguous = any(len(use.bindings) > 1 for use in self.uses)
        return self.is_public or self.is_used_by_other_files or is_ambiguous


def plan_for(moved: MovedBinding) -> Plan:
    file, binding = moved.file, moved.binding
    is_module = replacement_of(file, moved.name).is_module
    if binding.value and not (is_module and _is_simple_assignment(moved)):
        return Plan(Action.KEEP, moved.uses)
    if moved.is_dotted_import:
        return Plan(Action.REMOVE)
    to = destination(file, moved.name)
    is_in_tensorflow = bool(to and is_from_the_top(to))
    if binding.name == "*":
        if to and not is_in_tensorflow and file.project.importers[file.module.path]:
            return Plan(Action.REBIND, moved.uses, extend(to, ["*"]))
        return Plan(Action.REMOVE)
    if not (moved.uses or moved.must_keep_its_name):
        return Plan(Action.REMOVE)
    if is_module:
        return _plan_for_module(moved, to)
    if is_in_tensorflow and not moved.must_keep_its_name:
        return Plan(Action.REMOVE)
    return Plan(Action.REBIND, moved.uses, to)


def _plan_for_module(moved: MovedBinding, complete: str | None) -> Plan:
    """`complete` has all of the module's names. It is a shim, unless a real module has them."""
    file, uses = moved.file, moved.uses
    replacement = replacement_of(file, moved.name)
    successor = replacement.to  # the real module that has most of them
    in_successor = [use for use in uses if _successor_has(moved, use.name)]
    if replacement.whole:
        return Plan(Action.REBIND, in_successor, complete)
    is_used_as_a_value = any(len(use.nodes) == 1 for use in uses)
    if is_used_as_a_value or moved.is_public:
        return Plan(Action.REBIND, uses, complete)
    if moved.must_keep_its_name:
        return Plan(Action.REBIND, uses, successor if _successor_will_do(moved) else complete)
    if not any(destination(file, use.name) for use in uses):
        return Plan(Action.DISABLE, uses)
    # An assignment would stand out among imports; `tf.x.y` is short enough to spell out.
    is_importable = not is_from_the_top(as_import(successor or "", file.target))
    if in_successor and (is_importable or not moved.binding.imported):
        return Plan(Action.REBIND, in_successor, successor)
    return Plan(Action.REMOVE)


def _successor_will_do(moved: MovedBinding) -> bool:
    """Whether the successor has every name in use, or is what the program falls back to."""
    module, successor = moved.file.module, replacement_of(moved.file, moved.name).to
    if successor is None:
        return False
    if dotted(successor) in map(module.target_of, module.all_bindings(moved.binding.name)):
        return True
    names = [use.name for use in moved.uses]
    if moved.is_used_by_other_files:
        elsewhere = exports.members_used_through_reexports(moved.file.project, moved.name)
        if not elsewhere:  # they use the module as a value
            return False
        names += elsewhere
    return all(_successor_has(moved, name) for name in names)


def _successor_has(moved: MovedBinding, name: str) -> bool:
    """Whether a member of the moved module is spelled the same in its successor."""
    successor = replacement_of(moved.file, moved.name).to
    member = without_compat(name).removeprefix(without_compat(moved.name)).split(".")
    return bool(successor and destination(moved.file, name) == extend(successor, member))


def _is_simple_assignment(moved: MovedBinding) -> bool:
    statement = moved.file.module.parents[moved.binding.node]
    return isinstance(statement, ast.Assign) and len(statement.targets) == 1
