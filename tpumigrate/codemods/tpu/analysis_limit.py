"""Notes the places where the search for TPU hazards ran into one of its limits."""

import ast

from tpumigrate.analysis.placement.queries import placement
from tpumigrate.analysis.placement.result import span
from tpumigrate.analysis.tree import position
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "tpu-analysis-limit",
    "tpu",
    "Note code that was not fully checked for TPU hazards.",
    "To find what runs on a TPU, tpumigrate follows calls and values through the project, up to "
    "limits that keep it fast. Where a limit leaves a check undone, the other `tpu` rules may miss "
    "a hazard, and this note says which check it was. Read that code for the hazards, or let the "
    "TPU dry run of `--smoke` try it. `docs/tpu-hazards.md` lists the limits.",
)


@RULE.on(ast.Module)
def note_unanswered(file: Editor, _root: ast.Module) -> None:
    if not (unanswered := placement(file).unanswered):
        return
    calls = ((call, span(call)) for call in file.module.nodes(ast.Call))
    names = ((name, position(name)) for name in file.module.nodes(ast.Name))
    noted = set()
    for node, where in (*calls, *names):
        if (question := unanswered.get(where)) and (node.lineno, question) not in noted:
            noted.add((node.lineno, question))
            message = f"The analysis stopped at a limit while working out {question.value}."
            file.note(RULE, node, message)
