"""Runs the rules over one file, once, and checks what they made of it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tpumigrate.analysis.feature_checks import has_plain_imports
from tpumigrate.analysis.tree import parse
from tpumigrate.codemods import all_rules
from tpumigrate.codemods.rule import Rule, run_rules
from tpumigrate.editing.edited_statements import edited_statements
from tpumigrate.editing.editor import Editor
from tpumigrate.engine.draft import Draft
from tpumigrate.engine.plugins import PluginError, running_plugin
from tpumigrate.names.replacements import moves_to_missing_name


class Edited(NamedTuple):
    file: Editor
    text: str
    unfinished: set[str]
    """The rules whose edits call for another pass."""


def apply_rules(
    rules: Sequence[Rule], plugins: Collection[Rule], draft: Draft, new_editor: Callable[[], Editor]
) -> Edited:
    """Those of `plugins` that fail are left out, and reported in the draft."""
    if not plugins:
        return _run(rules, new_editor(), may_skip_a_pass=True)
    built_in = [rule for rule in rules if rule not in plugins]

    def attempt(chosen: Collection[Rule]) -> Edited:
        with running_plugin():
            edited = _run([rule for rule in rules if rule in chosen], new_editor())
            parse(edited.text)
            draft.source.document.encode(edited.text)
        return edited

    try:
        return attempt(rules)
    except PluginError:
        pass
    # An edit fails only when all are applied, so the culprit is found by adding one at a time.
    working, edited = built_in, _run(built_in, new_editor())
    for rule in (rule for rule in rules if rule in plugins):
        try:
            edited, working = attempt([*working, rule]), [*working, rule]
        except PluginError as error:
            draft.leave_out(rule, error)
    return edited


def _run(rules: Sequence[Rule], file: Editor, may_skip_a_pass: bool = False) -> Edited:
    run_rules(rules, file)
    text = file.finish()
    edited_by = {edit.finding.rule for edit in file.splice.edits if text != file.module.text}
    # In other code, a name that comes to be taken from the v2 API has yet to be checked there.
    may_skip_a_pass = may_skip_a_pass and file.version == "tf1"
    is_final = may_skip_a_pass and edited_by <= _respelling_rules()
    lines = {edit.finding.line for edit in file.splice.edits}
    if edited_by and is_final and has_plain_imports(file.module, lines) and _resolves(file):
        edited_by = set()
        if not _parses(edited_statements(file.module, file.splice)):
            parse(text)  # raises if the file is broken, which no further pass would notice
    return Edited(file, text, edited_by)


def _resolves(file: Editor) -> bool:
    """False if a name's new spelling is not in the target, which only the next pass reports."""
    names = [*file.module.referenced_names, *file.module.imported_names.values()]
    return not any(moves_to_missing_name(name, file.target) for name in names)


@cache
def _respelling_rules() -> set[str]:
    return {name for name, rule in all_rules().items() if rule.only_respells}


@lru_cache  # in most files, the edits come to the same few lines
def _parses(code: str) -> bool:
    try:
        parse(code)
    except SyntaxError:
        return False
    return True
