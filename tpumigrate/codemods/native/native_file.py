"""A file on its way to TensorFlow 2's names: which uses are done, and what is left of `tf`."""

import ast
from collections import defaultdict
from functools import cached_property

from tpumigrate.analysis.syntax import unused_name
from tpumigrate.analysis.tree import position
from tpumigrate.codemods.native import reasons
from tpumigrate.codemods.native.graph_habits import Habit
from tpumigrate.codemods.native.plan import Plan
from tpumigrate.codemods.native.reasons import Reason
from tpumigrate.codemods.native.traits import is_absl_alias
from tpumigrate.codemods.native.uses import Use, is_top, v1_uses
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.import_places import first_per_block, place_for
from tpumigrate.editing.splice import Causes
from tpumigrate.names.spelling import V1, is_within


class NativeFile:
    def __init__(self, editor: Editor, plan: Plan) -> None:
        self.editor, self.module, self.plan = editor, editor.module, plan
        self.leaves_compat_v1 = self.module.path in plan.leaving_compat_v1
        self.uses = v1_uses(self.module)
        self.done: set[ast.AST] = set()
        """The roots of the uses that no longer go through `compat.v1`."""
        self.removed: dict[ast.AST, Causes] = {}
        """Names that the edits take out, and why."""
        self.spelled: set[str] = set()
        """The identifiers that the edits write for TensorFlow."""
        self.reasons: dict[ast.AST, Reason] = {}
        self._absl: dict[tuple[str, str], list[tuple[ast.AST, Causes]]] = defaultdict(list)

    def has_habit(self, *habits: Habit) -> bool:
        return any(self.module.path in self.plan.habits[habit] for habit in habits)

    @property
    def must_keep_ops(self) -> bool:
        return self.has_habit(Habit.READS_OP_NAMES, Habit.SEEDS_THE_GRAPH)

    @cached_property
    def quote(self) -> str:
        text = self.module.text.replace('"""', "")
        return "'" if text.count("'") > text.count('"') else '"'

    def open_uses(self, *prefixes: str) -> list[Use]:
        """The uses that are written in this file's own terms, and that no rule has taken yet."""
        return [
            use
            for use in self.uses
            if use.root not in self.done and self.is_ours(use)
            if not prefixes or any(is_within(use.path, prefix) for prefix in prefixes)
        ]

    def is_ours(self, use: Use) -> bool:
        if use.top:
            return use.reference.certain
        if use.alias is None:
            return False
        if any(is_top(each.imported) for each in self.module.all_bindings(use.alias.name)):
            return False  # after `tf = tf.compat.v1`, the file has no name for plain `tensorflow`
        is_absl = use.path.partition(".")[0] in ("app", "flags", "logging")
        is_below_top = use.reference.base.count(".") > V1.count(".")
        return is_absl_alias(self.editor, use.alias) if is_absl and is_below_top else True

    def keep(self, use: Use, reason: Reason) -> None:
        self.reasons.setdefault(use.root, reason)

    def is_patched(self, *paths: str) -> bool:
        patched = (name for name, files in self.plan.patched.items() if self.module.path in files)
        return any(is_within(path, name) for name in patched for path in paths)

    def fix(self, rule: Rule, use: Use, message: str, new_path: str = "") -> bool:
        """Like `Editor.fix`. If the answer is no, the use is kept with the reason."""
        if self.is_patched(use.path, new_path):
            self.keep(use, reasons.PATCHED)
        elif not self.editor.fix(rule, use.node, message):
            self.keep(use, reasons.SWITCHED_OFF)
        else:
            self.done.add(use.root)
        return use.root in self.done

    def tf(self, use: Use) -> str:
        """Code for plain `tensorflow` at a use."""
        if use.top and (self.leaves_compat_v1 or self.module.name_of(use.top) != V1):
            name = ast.unparse(use.top)
        else:
            name = self.editor.spell("tensorflow:", use.root)
        self.spelled.add(name)
        return name

    def absl(self, module: str, at: ast.AST) -> str:
        """Code for one of absl's modules. It is imported if need be."""
        wanted, scopes = f"absl.{module}", self.module
        for name in sorted(scopes.import_roots):
            bindings = scopes.lookup(name, at)
            if bindings and all(binding.imported == wanted for binding in bindings):
                if scopes.function_of(at) or position(bindings[0].node) < position(at):
                    return name
        stars = (self.editor.project.locate(scopes.path, f"{s}*") for s in scopes.star_imports)
        is_free = module not in self.plan.taken_names[scopes.path] and all(stars)
        name = module if is_free else unused_name(scopes, f"absl_{module}")
        self._absl[module, name].append((at, self.editor.splice.current_causes()))
        return name

    def respell(self, use: Use, node: ast.expr, code: str) -> None:
        """Replace the use up to one of its nodes."""
        self.removed[use.root] = self.editor.splice.current_causes()
        if code != ast.unparse(node):
            self.editor.splice.replace(node, code)

    def remove(self, node: ast.AST) -> None:
        """Say that an edit takes the names in this node out."""
        names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
        self.done.update(names)
        self.removed.update(dict.fromkeys(names, self.editor.splice.current_causes()))

    def import_absl(self) -> None:
        """Above TensorFlow's import, where it belongs by the alphabet."""
        for (module, name), uses in sorted(self._absl.items()):
            self.editor.imports.modules.add(f"absl.{module}")
            self.editor.splice.causes = frozenset().union(*(causes for _, causes in uses))
            code = f"from absl import {module}" + f" as {name}" * (name != module)
            places = {(self._place_for(use), False) for use, _ in uses}
            for statement, _ in first_per_block(self.module, places):
                self.editor.statements.insert_before(statement, code)

    def _place_for(self, use: ast.AST) -> ast.stmt:
        statement, is_after = place_for(self.module, use)
        aliases = getattr(statement, "names", ())
        imported = (self.module.binding_of(a).imported or "" for a in aliases)
        if is_after and not any(name.startswith("tensorflow") for name in imported):
            block = self.module.block_of(statement)
            return block[block.index(statement) + 1]
        return statement
