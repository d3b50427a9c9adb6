"""Decide which blocks of the user's code become classes and functions, from the inside out."""

from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import replace

from tpumigrate.keras_model.graph.nodes import common_prefix
from tpumigrate.keras_model.structure.calls import Call
from tpumigrate.keras_model.structure.definitions import Definition, is_telling
from tpumigrate.keras_model.structure.loops import fold_loops
from tpumigrate.keras_model.structure.variants import variants
from tpumigrate.keras_model.translation.code import Statement
from tpumigrate.keras_model.translation.spelling import RESERVED_ATTRIBUTES

# The statements that make a block worth a definition, if it runs several times and if only once.
_WHEN_REPEATED = 3
_WHEN_SINGLE = {"function": 6, "scope": 12}


class Folder:
    def __init__(self, flattened: Collection[Hashable]) -> None:
        """The blocks in `flattened` are written into their callers, whatever their size."""
        self._flattened = set(flattened)
        self._by_identity: dict[Hashable, Definition] = {}

    @property
    def definitions(self) -> list[Definition]:
        """Each after those that it uses."""
        return list(self._by_identity.values())

    def fold(self, root: Call, statements: list[Statement], name: str) -> Definition:
        # The blocks around the whole network would only repeat the model's own class.
        around = common_prefix(s.path for s in statements if s.member) or statements[-1].path[:1]
        waiting = defaultdict(list)
        for call in root.walk():
            waiting[call.code].append(call)
        while waiting:
            ready = {code: [*filter(_is_ready, calls)] for code, calls in waiting.items()}
            # All runs of a block are folded together, unless the block is used inside itself.
            code = max(ready, key=lambda code: len(ready[code]) / len(waiting[code]))
            self._fold_block(ready[code], any(call.block in around for call in ready[code]))
            waiting[code] = [call for call in waiting[code] if call.folded is None]
            if not waiting[code]:
                del waiting[code]
        # The rest of a function that also computes the loss goes into compute_loss itself.
        self._flattened.update(call.code for call in root.walk() if call.has_members())
        _gather([root])
        return Definition(variants([root])[0], name)

    def _fold_block(self, calls: list[Call], is_around_all: bool) -> None:
        _gather(calls)
        is_kept = not is_around_all and calls[0].code not in self._flattened and _is_worth_it(calls)
        for call in calls:
            call.folded = _inlined(call)
        for variant in variants([call for call in calls if call.inputs]) if is_kept else ():
            if len(variant.pattern.statements) > 1:
                definition = Definition(variant, _name(variant.pattern))
                same = self._by_identity.setdefault(definition.identity, definition)
                for run, fit in enumerate(variant.fits):
                    fit.call.folded = definition.use(run, same)


def _is_ready(call: Call) -> bool:
    return all(child.folded is not None for child in call.children)


def _gather(calls: list[Call]) -> None:
    for call in calls:
        folded = (part.folded or [] if isinstance(part, Call) else [part] for part in call.parts)
        call.statements = [statement for statements in folded for statement in statements]
    fold_loops(calls)


def _is_worth_it(calls: list[Call]) -> bool:
    size, block = max(len(call.statements) for call in calls), calls[0].block
    if block.kind == "loop":
        return len(calls) > 1
    enough = _WHEN_REPEATED if len(calls) > 1 else _WHEN_SINGLE[block.kind]
    if not any(statement.member for call in calls for statement in call.statements):
        return block.kind == "function" and size >= enough
    # A small helper pays for itself where it is called from several places.
    places = {tuple(outer.called_at for outer in call.path) for call in calls}
    return size >= enough or (len(places) > 2 and block.kind == "function")


def _inlined(call: Call) -> list[Statement]:
    """A scope that gets no class lends its name to the layers in it."""
    members = {statement.member for statement in call.statements if statement.member}
    if not call.scope_name or not is_telling(call.scope_name):
        return call.statements
    renamed = {}
    for member in members:
        if len({each.identity for each in members}) == 1 and not member.stack:
            renamed[member] = replace(member, name=call.scope_name, is_named=True)
        elif (not member.is_named and member.parts is None) or member.name in RESERVED_ATTRIBUTES:
            renamed[member] = replace(
                member, name=f"{call.scope_name}_{member.name}", is_named=True
            )
    return [
        replace(s, member=renamed[s.member]) if s.member in renamed else s for s in call.statements
    ]


def _name(call: Call) -> str:
    function = next(block.name for block in call.path[::-1] if block.kind == "function")
    if call.block.kind == "function":
        return function.removeprefix("get_")
    if call.block.kind == "scope" and is_telling(call.scope_name):
        return call.scope_name
    return f"{function}_{call.scope_name.removesuffix('s') or 'block'}"
