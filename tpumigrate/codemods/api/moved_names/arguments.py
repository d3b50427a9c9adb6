"""Checks a call against a replacement whose parameters are not quite the original's."""

import ast
from functools import partial

from tpumigrate.analysis.module import Reference
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.api.moved_names.rules import rule_for
from tpumigrate.editing.calls import rename_keyword
from tpumigrate.editing.editor import Editor
from tpumigrate.names.replacements import Replacement
from tpumigrate.names.spelling import short


def check_arguments(file: Editor, use: Reference, replacement: Replacement) -> None:
    differences = {old: f"`{old}` is now `{new}`" for old, new in replacement.renamed}
    differences |= {keyword: f"`{keyword}` is gone" for keyword in replacement.dropped}
    if replacement.shared_positions is not None:
        differences[""] = f"arguments after the first {replacement.shared_positions} need keywords"
    if not differences or replacement.attributes:
        return
    rule, node = rule_for(use.name, file.target), use.nodes[-1]
    subject = f"In what replaces `{short(replacement.name)}`,"
    call = file.module.parents[node]
    if not isinstance(call, ast.Call) or call.func is not node or unpacks_arguments(call):
        file.note(rule, node, f"{subject} {'; '.join(differences.values())}. Check its calls.")
        return
    for old, new in replacement.renamed:
        if argument(call, None, old) and file.fix(rule, call, f"{subject} {differences[old]}."):
            file.rewrite(call, partial(rename_keyword, old=old, new=new))
    broken = [keyword for keyword in replacement.dropped if argument(call, None, keyword)]
    if replacement.shared_positions is not None and len(call.args) > replacement.shared_positions:
        broken.append("")
    if broken:
        reasons = "; ".join(differences[keyword] for keyword in broken)
        file.manual(rule, call, f"{subject} {reasons}.", todo=True)
