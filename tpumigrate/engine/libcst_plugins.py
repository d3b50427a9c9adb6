"""Runs the plug-ins that are libcst codemods. Each takes a whole file and gives one back."""

import gc
from pathlib import Path

from tpumigrate.analysis.tree import parse
from tpumigrate.config.settings import Settings
from tpumigrate.editing.suppression import Suppressions
from tpumigrate.engine.draft import Draft
from tpumigrate.engine.plugins import Plugin, PluginError, running_plugin
from tpumigrate.files.change import Edit
from tpumigrate.files.lines import changed_blocks, split_lines

_CHANGES_ITS_RESULT = "This codemod would change its own result again, so it was applied once."
_IGNORED = "This codemod would change a line that ignores it, so it was not applied to this file."


def apply_codemod(plugin: Plugin, draft: Draft, root: Path, settings: Settings) -> None:
    rule, old = plugin.rule, draft.text
    suppressions = Suppressions(old)
    if rule.name in draft.left_out or not suppressions.allow(rule, settings):
        return
    try:
        with running_plugin():
            new, warnings = _transform(plugin, old, draft.source.path, root)
            if new != old:
                parse(new)
                draft.source.document.encode(new)
            is_stable = new == old or _transform(plugin, new, draft.source.path, root)[0] == new
    except PluginError as error:
        draft.leave_out(rule, error)
        return
    finally:
        gc.collect(0)  # libcst's metadata is full of cycles, and collection is otherwise off
    blocks = [(start + 1, stop + 1) for start, stop in changed_blocks(old, new)]
    for start, stop in blocks:
        if not suppressions.allow(rule, settings, range(start, stop)):
            draft.advance(old, [rule.finding("note", _IGNORED, start)])
            return
    last_line = max(1, len(split_lines(old)))
    edits = [
        Edit(start, stop, rule.finding("fixed", rule.summary, min(start, last_line)))
        for start, stop in blocks
    ]
    if not is_stable:
        draft.left_out.add(rule.name)
        warnings.append(_CHANGES_ITS_RESULT)
    notes = [rule.finding("note", warning) for warning in warnings]
    draft.advance(new, [*notes, *(edit.finding for edit in edits)], edits)


def _transform(plugin: Plugin, text: str, path: Path, root: Path) -> tuple[str, list[str]]:
    """The new text, and the codemod's warnings."""
    import libcst as cst
    from libcst.codemod import CodemodContext, SkipFile
    from libcst.helpers import calculate_module_and_package

    assert plugin.codemod
    names = calculate_module_and_package(root, path)
    context = CodemodContext(
        filename=str(path), full_module_name=names.name, full_package_name=names.package
    )
    tree = cst.parse_module(text)
    try:
        new = plugin.codemod(context).transform_module(tree).code
    except SkipFile:
        new = text
    # libcst does not print every file back as it was, and that alone is no edit.
    return text if new == tree.code else new, list(map(str, context.warnings))
