"""Replaces the imports and aliases that hold a moved name.

A binding is kept alive under its own name when that is the smaller change, or when code that
cannot be seen from here may use it. Otherwise it goes, and its uses are spelled out.
"""

import ast

from tpumigrate.analysis.module import Reference
from tpumigrate.analysis.scopes import Binding
from tpumigrate.analysis.tree import position
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.codemods.api.moved_names.uses import (
    check_served_use,
    destination,
    provide_for,
    replacement_of,
    report_dead_end,
    report_move,
    stand_in,
    stays_as_probe,
)
from tpumigrate.editing.editor import Editor
from tpumigrate.names.public_api import as_import
from tpumigrate.names.replacements import dotted, extend, replacement_for
from tpumigrate.names.spelling import is_within, short, without_compat


def replace_bindings(file: Editor, references: list[Reference]) -> set[Reference]:
    """Returns the references that need no edit of their own afterwards."""
    module, served = file.module, set()
    bindings = [b for identifier in module.import_roots for b in module.all_bindings(identifier)]
    # Last first: `layers = slim.layers` must be settled before it counts as a use of `slim`.
    for binding in sorted(bindings, key=lambda binding: position(binding.node), reverse=True):
        name = _name_asked_for(binding) or module.target_of(binding)
        if not name or binding.node in file.claimed or not replacement_for(name, file.target):
            continue
        if binding.name == "*":
            uses = [use for use in references if not use.bindings and use.held.startswith(name)]
        else:
            uses = [use for use in references if binding in use.bindings]
        live = [use for use in uses if use.nodes[0] not in file.claimed]
        served.update(_Moved(file, binding, name, live).replace())
    return served


def _name_asked_for(binding: Binding) -> str | None:
    """What must exist for the import to succeed, where that is not what it binds."""
    if binding.imported and binding.name == "*":
        return binding.imported.removesuffix(".*")
    if isinstance(binding.node, ast.alias) and binding.imported == binding.name:
        return binding.node.name
    return None


class _Moved:
    def __init__(self, file: Editor, binding: Binding, name: str, uses: list[Reference]) -> None:
        self.file, self.binding, self.name, self.uses = file, binding, name, uses
        self.replacement = replacement_of(file, name)
        self.rule = rule_for(name, file.target)
        self.node = binding.value or binding.node

    def replace(self) -> list[Reference]:
        """Returns the uses that the binding still serves."""
        file, binding = self.file, self.binding
        if not file.allows(self.rule, self.node):
            return self.uses if self.name != "tensorflow.contrib" else []
        if stays_as_probe(file, self.name, self.node):
            for use in self.uses:
                if use.bindings == [binding]:
                    message = f"`{short(use.name)}` is reached only if its probe succeeds."
                    file.note(self.rule, use.nodes[-1], message)
            return self.uses
        if binding.value and not (self.replacement.is_module and self._is_plain_alias()):
            return self._serve(self.uses)  # the value is replaced like any other use
        if binding.name == "*":
            return self._replace_star()
        if binding.imported == binding.name:
            return self._replace_dotted_import()
        if not (self.uses or self._is_shared()):
            return self._drop()
        return self._replace_module() if self.replacement.is_module else self._replace_symbol()

    def _replace_symbol(self) -> list[Reference]:
        to = destination(self.file, self.name)
        if to and to.startswith("tf:") and not self._must_stay():
            return self._drop()
        return self._bind(to, self.uses)

    def _replace_module(self) -> list[Reference]:
        file, natural = self.file, self.replacement.to
        passed_around = any(len(use.nodes) == 1 for use in self.uses) or self._is_public()
        if self.replacement.whole or passed_around:
            unlike = [] if not self.replacement.whole else self._unlike(self.uses)
            return self._bind(destination(file, self.name), self._except(unlike))
        if self._must_stay():
            names = self._borrowed_names() + [use.name for use in self.uses]
            others = map(file.module.target_of, file.module.all_bindings(self.binding.name))
            if natural and (dotted(natural) in others or all(map(self._is_alike, names))):
                return self._bind(natural, self.uses)
            return self._bind(destination(file, self.name), self.uses)
        if not any(destination(file, use.name) for use in self.uses):
            file.imports.assign(self.binding, stand_in(file, self.name, self.node))
            file.claim(self.node)
            return self._serve(self.uses)
        alike = self._except(self._unlike(self.uses))
        # An assignment would stand out among imports; `tf.x.y` is short enough to spell out.
        spelled = as_import(natural or "", file.target)
        splits_imports = self.binding.imported and spelled.startswith("tf:")
        return self._bind(natural, alike) if alike and not splits_imports else self._drop()

    def _replace_star(self) -> list[Reference]:
        to = destination(self.file, self.name)
        if to and self.file.project.importers[self.file.module.path] and not to.startswith("tf:"):
            return self._bind(extend(to, ["*"]), self.uses)
        return self._drop()

    def _replace_dotted_import(self) -> list[Reference]:
        """`import tensorflow.contrib.slim` also binds `tensorflow`, which may still be needed."""
        file, binding = self.file, self.binding
        others = [b for b in file.module.all_bindings(binding.name) if b is not binding]
        moved = {use.nodes[0] for use in self.uses if destination(file, use.name)}
        needed = set(file.module.uses(binding)) - moved - file.claimed
        self._drop()
        if needed and all(file.imports.is_dropped(other) for other in others):
            file.imports.rebind(binding, "tensorflow:")
        return []

    def _bind(self, to: str | None, served: list[Reference]) -> list[Reference]:
        file = self.file
        if to is None:
            report_dead_end(file, self.name, self.node)
            if self.binding.value is None or self.replacement.is_module:
                file.imports.assign(self.binding, stand_in(file, self.name, self.node))
        else:
            report_move(file, self.name, to, self.node)
            is_import = self.binding.imported is not None
            file.imports.rebind(self.binding, as_import(to, file.target) if is_import else to)
            provide_for(file, self.name, self.node)
        file.claim(self.node)
        return self._serve(served)

    def _drop(self) -> list[Reference]:
        file = self.file
        if not all(file.allows(rule_for(u.name, file.target), u.nodes[-1]) for u in self.uses):
            return []  # a use that is to be left alone still needs it
        file.fix(self.rule, self.node, f"`{short(self.name)}` no longer needs a name here.")
        file.imports.drop(self.binding)
        file.claim(self.node)
        return []

    def _serve(self, uses: list[Reference]) -> list[Reference]:
        for use in uses:
            if replacement_for(use.held, self.file.target):
                check_served_use(self.file, use)
        return uses

    def _except(self, others: list[Reference]) -> list[Reference]:
        return [use for use in self.uses if use not in others]

    def _unlike(self, uses: list[Reference]) -> list[Reference]:
        return [use for use in uses if not self._is_alike(use.name)]

    def _is_alike(self, name: str) -> bool:
        """Whether the module's natural replacement has this name under the same spelling."""
        to = destination(self.file, name)
        suffix = without_compat(name).removeprefix(without_compat(self.name)).split(".")
        return bool(self.replacement.to and to == extend(self.replacement.to, suffix))

    def _is_plain_alias(self) -> bool:
        statement = self.file.module.parents[self.binding.node]
        return isinstance(statement, ast.Assign) and len(statement.targets) == 1

    def _must_stay(self) -> bool:
        return self._is_shared() or any(len(use.bindings) > 1 for use in self.uses)

    def _is_shared(self) -> bool:
        return self._is_public() or bool(self._borrowed_names())

    def _is_public(self) -> bool:
        """Whether it may be reached in ways that cannot be listed."""
        module, binding = self.file.module, self.binding
        if binding.scope is not module.root:
            return isinstance(binding.scope, ast.ClassDef)
        listed = (b.value for b in module.all_bindings("__all__") if b.value)
        names = {getattr(node, "value", None) for value in listed for node in ast.walk(value)}
        return binding.name in names or (module.path.name == "__init__.py" and not self.uses)

    def _borrowed_names(self) -> list[str]:
        """What the project's other files reach through this binding."""
        project, module = self.file.project, self.file.module
        taken = project.taken_from.get(module.path, ())
        if self.binding.scope is not module.root or self.binding.name not in taken:
            return []
        names = {name for borrowed in project.borrowed.values() for name in borrowed}
        return [name for name in names if is_within(name, self.name) and name != self.name] or [
            f"{self.name}.__name__"
        ]
