"""Work out how `load_checkpoint` finds each weight's name in a TensorFlow 1 checkpoint.

A large model gets a table of the scopes in each class, if that gives every name. Any other gets
a plain list of its layers.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tpumigrate.keras_model.graph.nodes import common_prefix
from tpumigrate.keras_model.translation.code import Construction, Member
from tpumigrate.keras_model.translation.recurrent_layers import OPS as RECURRENT

Scope = tuple[str, ...]
Tables = dict[Any, dict[str, str]]  # For each class, the scope of each of its attributes.
_MAX_LISTED = 12


@dataclass
class CheckpointNames:
    tables: Tables | None
    listed: dict[str, str]  # The name of each layer or weight, and the code that reaches it.


def checkpoint_names(model: Member) -> CheckpointNames:
    listed = dict(_listed(model, "model"))
    if len(listed) > _MAX_LISTED:
        tables = _Tabulator(model).tables()
        if all(name == true for name, true in _walk(model, "", tables, Counter())):
            return CheckpointNames(_without_defaults(tables, model), {})
    return CheckpointNames(None, listed)


def _without_defaults(tables: Tables, model: Member) -> Tables:
    """Our own layers add no scope unless listed, and anything else has its attribute's name."""
    own_layers = {
        (member.construction.callee, attribute)
        for member in _members(model)
        for attribute, part in (member.parts or {}).items()
        if (part.stack or [part])[0].parts is not None
    }
    kept: Tables = {}
    for kind, table in tables.items():
        for attribute, scope in table.items():
            if scope != ("" if (kind, attribute) in own_layers else attribute):
                kept.setdefault(kind, {})[attribute] = scope
    return kept


def _members(member: Member) -> Iterator[Member]:
    yield member
    for part in (member.parts or {}).values():
        for each in part.stack or [part]:
            yield from _members(each)


def _parts(name: str) -> Scope:
    return tuple(filter(None, name.split("/")))


def _folder(member: Member) -> Scope:
    """The deepest scope that holds all its variables."""
    return common_prefix(_parts(variable.name)[:-1] for variable in member.variables)


def _is_recurrent(member: Member) -> bool:
    return str(member.construction.callee).removeprefix("layers.") in RECURRENT


def _listed(member: Member, code: str) -> Iterator[tuple[str, str]]:
    folder = "/".join(_folder(member))
    if member.stack or member.parts is not None:
        for index, each in enumerate(member.stack or ()):
            yield from _listed(each, f"{code}[{index}]")
        for attribute, part in (member.parts or {}).items():
            yield from _listed(part, f"{code}.{attribute}")
    elif _is_recurrent(member) or (
        member.weights and all(v.name == f"{folder}/{role}" for role, v in member.weights.items())
    ):
        yield folder, code
    else:
        for role, variable in member.weights.items():
            yield variable.name, f"{code}.{role}" if role else code


def _walk(member: Member, name: str, tables: Tables, seen: Counter[str]) -> Iterator[Any]:
    """The name that the generated code gives each weight, and the true one."""
    if _is_recurrent(member):
        yield name, "/".join(_folder(member))
    elif "" in member.weights:
        yield name, member.weights[""].name
    else:
        table = tables[member.construction.callee]
        for attribute, part in _attributes(member).items():
            for index, each in enumerate(part.stack or [part]):
                pattern = "/".join(filter(None, [name, table[attribute]]))
                number = f"_{seen[pattern]}" if seen[pattern] else ""
                seen[pattern] += 1
                found = pattern.format(number=number, index=index, position=index + 1)
                yield from _walk(each, found, tables, seen)


def _attributes(member: Member) -> dict[str, Member]:
    """Those that hold variables. A stock layer's are its weights."""
    if member.parts is not None:
        return {attribute: part for attribute, part in member.parts.items() if part.variables}
    weights = member.weights.items()
    return {
        role: Member(role, Construction("weight"), weights={"": v}) for role, v in weights if role
    }


class _Tabulator:
    def __init__(self, model: Member) -> None:
        self._model = model
        scopes = {_parts(v.name)[:n] for v in model.variables for n in range(v.name.count("/") + 2)}
        # TensorFlow calls the second layer of a kind in one scope conv2d_1, and so on.
        self._numbered = {
            base
            for *outer, last in filter(None, scopes)
            if (base := re.sub(r"_\d+$", "", last)) != last and (*outer, base) in scopes
        }
        self._instances: dict[Any, list[Member]] = defaultdict(list)
        for member in _members(model):
            self._instances[member.construction.callee].append(member)
        self._deep = {kind for kind, each in self._instances.items() if not self._are_alike(each)}
        self._votes: dict[Any, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))

    def _are_alike(self, members: list[Member]) -> bool:
        """Whether the names below the user's own scope are the same in all of them."""
        found = defaultdict(set)
        for member in members:
            depth = len(common_prefix([_parts(member.scope), _folder(member)]))
            for attribute, part in _attributes(member).items():
                below = "/".join(_parts(part.variables[0].name)[depth:])
                found[attribute].add(re.sub(r"_\d+", "", below))
        return all(len(names) == 1 for names in found.values())

    def _scope(self, member: Member, outer: Scope) -> Scope:
        if len(member.weights) == 1 and member.weights.keys() <= {"", "embeddings"}:
            return _parts(member.variables[0].name)
        own = _folder(member)
        if member.parts is not None and member.construction.callee not in self._deep:
            own = common_prefix([_parts(member.scope), own])
        return max(own, outer, key=len)

    def _vote(self, member: Member, scope: Scope) -> None:
        for attribute, part in _attributes(member).items() if not _is_recurrent(member) else ():
            inner = [(each, self._scope(each, scope)) for each in part.stack or [part]]
            below = [found[len(scope) :] for _, found in inner]
            self._votes[member.construction.callee][attribute][self._pattern(below, part)] += 1
            for each, found in inner:
                self._vote(each, found)

    def _pattern(self, scopes: list[Scope], part: Member) -> str:
        names = ["/".join(scope) for scope in scopes]
        for field, start in (("{index}", 0), ("{position}", 1)) if part.stack else ():
            for digits in re.finditer(r"\d+", names[0]):
                pattern = names[0][: digits.start()] + field + names[0][digits.end() :]
                if names == [
                    pattern.replace(field, str(n)) for n in range(start, start + len(names))
                ]:
                    return pattern
        parts = list(scopes[0])
        for at in reversed(range(len(parts))):
            if (base := re.sub(r"_\d+$", "", parts[at])) in self._numbered:
                return "/".join([*parts[:at], base + "{number}", *parts[at + 1 :]])
        return names[0]

    def tables(self) -> Tables:
        self._vote(self._model, ())
        return {
            kind: {attribute: votes.most_common(1)[0][0] for attribute, votes in table.items()}
            for kind, table in self._votes.items()
        }
