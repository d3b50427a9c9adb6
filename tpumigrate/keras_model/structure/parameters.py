"""Express the constants in which the runs of a block differ by a few arguments.

The user's own variables lend their names: a constant that equals `filters` in every run is
written as that argument.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tpumigrate.keras_model.translation.spelling import (
    RESERVED_ATTRIBUTES,
    fresh,
    literal,
    snake_case,
)


@dataclass(eq=False)
class Slot:
    """One constant of a block, with its value in each run that has it."""

    meaning: str
    values: dict[int, Any]
    owner: str = ""  # The layer that it is given to.
    name: str = ""  # Should it need a parameter of its own.
    formula: str = ""  # With {0} for the first of the parameters.
    parameters: tuple[str, ...] = ()
    attribute: str = ""  # If a layer computes it once, for all the slots that have its formula.

    @property
    def is_fixed(self) -> bool:
        return len({repr(value) for value in self.values.values()}) == 1

    @property
    def value(self) -> Any:
        return next(iter(self.values.values()))

    def written(self, prefix: str = "") -> str:
        if self.is_fixed:
            return literal(self.value)
        if prefix and self.attribute:
            return prefix + self.attribute
        return self.formula.format(*(prefix + name for name in self.parameters))


@dataclass
class Parameters:
    values: dict[str, dict[int, Any]] = field(default_factory=dict)  # In each run that has it.
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return sorted(self.values, key=self.defaults.__contains__)

    def arguments(self, run: int) -> dict[str, Any]:
        return {name: self.values[name].get(run) for name in self.names}


@dataclass(frozen=True)
class _Formula:
    text: str
    parameters: tuple[str, ...]
    compute: Callable[..., Any]


def explain(slots: list[Slot], sizes: list[dict[str, Any]]) -> Parameters:
    """Give each slot that varies a formula. `sizes` are the user's variables in each run."""
    varying = [slot for slot in slots if not slot.is_fixed]
    owners = Counter(meaning for meaning, _ in {(slot.meaning, slot.owner) for slot in varying})
    for slot in varying:
        is_ambiguous = owners[slot.meaning] > 1 and slot.owner not in slot.meaning
        slot.name = f"{slot.owner}_{slot.meaning}" if is_ambiguous else slot.meaning
    explainer = _Explainer(sizes)
    for slot in sorted(varying, key=lambda slot: -len(slot.values)):
        explainer.by_variable(slot)
    for slot in sorted(varying, key=lambda slot: (-len(slot.values), _magnitude(slot))):
        if not slot.formula:
            explainer.by_formula(slot)
    in_order = dict.fromkeys(name for slot in varying for name in slot.parameters)
    parameters = Parameters({name: explainer.known[name] for name in in_order})
    for name, values in parameters.values.items():
        ((usual, count),) = Counter(map(repr, values.values())).most_common(1)
        if len(values) < len(sizes):
            parameters.defaults[name] = None
        elif usual in ("True", "False", "1", "None") and 2 * count > len(sizes):
            parameters.defaults[name] = next(v for v in values.values() if repr(v) == usual)
    return parameters


def _magnitude(slot: Slot) -> float:
    """Small sizes come first, so that large ones can be their multiples. Choices come last."""
    return slot.value if type(slot.value) is int else float("inf")


class _Explainer:
    def __init__(self, sizes: list[dict[str, Any]]) -> None:
        self.known: dict[str, dict[int, Any]] = {}  # The user's variables, then the new arguments.
        for name in sizes[0]:
            values = {run: each[name] for run, each in enumerate(sizes) if name in each}
            is_index = name in ("i", "j", "index", "idx") or name.endswith(("_idx", "_index"))
            if len(values) == len(sizes) and len({*values.values()}) > 1 and not is_index:
                self.known[fresh(snake_case(name), {*self.known, *RESERVED_ATTRIBUTES})] = values
        self._used: list[_Formula] = []

    @property
    def _chosen(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._used for name in each.parameters))

    def by_variable(self, slot: Slot) -> None:
        names = sorted(self.known, key=lambda n: (n != slot.meaning, n not in self._chosen))
        self._adopt(slot, (_Formula("{0}", (name,), lambda x: x) for name in names))

    def by_formula(self, slot: Slot) -> None:
        formulas = itertools.chain(self._used, self._arithmetic(slot), self._choices(slot))
        if not self._adopt(slot, formulas):
            name = fresh(slot.name, {*self.known, *RESERVED_ATTRIBUTES})
            self.known[name] = slot.values
            self._adopt(slot, iter([_Formula("{0}", (name,), lambda x: x)]))

    def _adopt(self, slot: Slot, formulas: Iterator[_Formula]) -> bool:
        for formula in formulas:
            columns = [self.known[name] for name in formula.parameters]
            if all(
                all(run in column for column in columns)
                and repr(formula.compute(*(column[run] for column in columns))) == repr(value)
                for run, value in slot.values.items()
            ):
                slot.formula, slot.parameters = formula.text, formula.parameters
                self._used.append(formula)
                return True
        return False

    def _integers(self) -> list[str]:
        names = dict.fromkeys([*self._chosen, *self.known])
        return [n for n in names if all(type(v) is int and v > 0 for v in self.known[n].values())]

    def _arithmetic(self, slot: Slot) -> Iterator[_Formula]:
        """A formula needs more runs than it has freedom, or it would fit by chance."""
        if type(slot.value) is not int or len(slot.values) < 3:
            return
        run, value = next(iter(slot.values.items()))
        names = [name for name in self._integers() if run in self.known[name]]
        for name in names:
            if (factor := value // self.known[name][run]) > 1:
                yield _Formula(f"{factor} * {{0}}", (name,), lambda x, k=factor: k * x)
            if value > 0 and (share := self.known[name][run] // value) > 1:
                yield _Formula(
                    f"{{0}} // {share}", (name,), lambda x, k=share: None if x % k else x // k
                )
            yield _Formula("{0} - 1", (name,), lambda x: x - 1)
            yield _Formula("{0} // 2", (name,), lambda x: x // 2)
        for pair in itertools.combinations(names, 2):
            yield _Formula("{0} * {1}", pair, lambda x, y: x * y)

    def _choices(self, slot: Slot) -> Iterator[_Formula]:
        """One of two values, by a flag or by whether a size such as `strides` is above 1."""
        options = list({repr(value): value for value in slot.values.values()}.values())
        if len(options) != 2:
            return
        flags = [n for n, values in self.known.items() if {*map(type, values.values())} == {bool}]
        tests: list[tuple[str, str, Callable[[Any], bool]]] = [(n, "{0}", bool) for n in flags]
        sizes = (name for name in self._integers() if name in self._chosen)
        tests += [(name, "{0} > 1", lambda x: x > 1) for name in sizes]
        for name, test, holds in tests:
            for yes, no in (options, options[::-1]):
                chosen = f"{_escaped(yes)} if {test} else {_escaped(no)}"
                text = test if yes is True else f"not {test}" if no is True else chosen
                yield _Formula(text, (name,), lambda x, y=yes, n=no, h=holds: y if h(x) else n)


def _escaped(value: Any) -> str:
    return literal(value).replace("{", "{{").replace("}", "}}")
