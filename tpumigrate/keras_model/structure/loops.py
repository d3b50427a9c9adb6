"""Write a run of statements, each of which feeds the next, as a loop."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from tpumigrate.keras_model.structure.calls import Call
from tpumigrate.keras_model.translation.code import Member, Statement


def fold_loops(calls: list[Call]) -> None:
    """`calls` are the runs of one block. A loop of a single turn in one is a loop in all."""
    looped: dict[Hashable, int | None] = {}
    for call in calls:
        runs = _runs(call)
        looped |= {_key(call, run[0]): _carried(*run[:2]) for run in runs if len(run) > 1}
        call.statements = [_loop(run, _carried(*run[:2])) if run[1:] else run[0] for run in runs]
    for call in calls:
        for at, statement in enumerate(call.statements):
            if statement.member and statement.carried is None and _key(call, statement) in looped:
                call.statements[at] = _loop([statement], looped[_key(call, statement)])


def _key(call: Call, statement: Statement) -> Hashable:
    function = statement.function and statement.function.identity
    return statement.place(len(call.path)), statement.form, repr(statement.literals), function


def _carried(before: Statement, after: Statement) -> int | None:
    """The one input in which two turns differ, if the second takes it from the first."""
    if len(before.inputs) != len(after.inputs) or len(before.results) != 1:
        return None
    pairs = enumerate(zip(before.inputs, after.inputs, strict=True))
    changed = [at for at, (old, new) in pairs if old is not new]
    return changed[0] if [after.inputs[at] for at in changed] == before.results else None


def _runs(call: Call) -> list[list[Statement]]:
    reads = Counter([*call.outputs, *(n for each in call.statements for n in each.inputs)])
    layers = Counter(each.member.identity for each in call.statements if each.member)
    runs: list[list[Statement]] = []
    for statement in call.statements:
        run = runs[-1] if runs else []
        carried = _carried(run[-1], statement) if run else None
        continues = (
            carried is not None
            and statement.carried is None
            and reads[run[-1].results[0]] == 1
            and _key(call, statement) == _key(call, run[-1])
            and (len(run) == 1 or carried == _carried(*run[:2]))
            and _same_sharing([*run, statement], layers)
        )
        if continues:
            run.append(statement)
        else:
            runs.append([statement])
    return runs


def _same_sharing(run: list[Statement], layers: Counter[Hashable]) -> bool:
    """A loop calls one layer again and again, or each of a list that nothing else calls."""
    if not run[0].member:
        return run[0].function is not None
    stock = (each.member for each in run if each.member and each.member.parts is None)
    if len({_unnumbered(member.name) for member in stock if member.is_named}) > 1:
        return False  # The user's names, such as reduce and expand, say more than a list would.
    identities = [statement.member.identity for statement in run if statement.member]
    return len(set(identities)) == 1 or all(layers[identity] == 1 for identity in identities)


def _unnumbered(name: str) -> str:
    return name.rstrip("0123456789_")


def _loop(run: list[Statement], carried: int | None) -> Statement:
    loop = replace(run[0], results=run[-1].results, carried=carried)
    members = [statement.member for statement in run if statement.member]
    if len(run) > 1 and len({member.identity for member in members}) <= 1:
        return replace(loop, turns=len(run))
    name = _unnumbered(members[0].name)
    name = name if name.endswith("s") else f"{name}_stack"
    return replace(loop, member=Member(name, members[0].construction, True, stack=members))
