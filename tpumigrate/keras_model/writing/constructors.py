"""Write a layer's `__init__`."""

import itertools
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from tpumigrate.keras_model.structure.definitions import ArgumentPath, Definition, Line
from tpumigrate.keras_model.structure.parameters import Slot
from tpumigrate.keras_model.translation.code import Construction
from tpumigrate.keras_model.translation.spelling import fresh, literal, snake_case

_WORTH_A_FUNCTION = 3  # Uses of one initializer or regularizer.
_MAX_COLUMN_NAMES = 3  # More arguments than this are passed as a row.


class Constructors:
    def __init__(self, names: dict[Definition, str], taken: set[str]) -> None:
        self._names = names
        self.helpers: dict[str, str] = {}  # The name of the function for each repeated expression.
        repeated = Counter(self._fixed_settings(names))
        for text in (text for text, count in repeated.items() if count >= _WORTH_A_FUNCTION):
            kind = snake_case(text.partition("(")[0].rpartition(".")[2])
            kind += "_regularizer" * text.startswith("regularizers")
            self.helpers[text] = fresh(kind, {*taken, *self.helpers.values()})

    def _fixed_settings(self, definitions: Iterable[Definition]) -> Iterator[str]:
        for line in (line for each in definitions for line in each.lines if line.makes_member):
            for name, value in _made(line).arguments.items():
                slots = [slot for path, slot in line.arguments.items() if path[0] == name]
                is_column = any(path[0] == name for path in line.columns)
                if isinstance(value, Construction) and not is_column:
                    if all(slot.is_fixed for slot in slots):
                        yield self._call(value, line, (name,), {})

    def body(self, definition: Definition) -> list[str]:
        """Without the call of the base class's."""
        in_call = [slot for line in definition.lines for slot in _used_in_call(line)]
        read = {name for slot in in_call if not slot.attribute for name in slot.parameters}
        kept = {name: name for name in definition.parameters.names if name in read}
        kept |= {slot.attribute: slot.written() for slot in in_call if slot.attribute}
        body = [f"self.{name} = {value}" for name, value in kept.items()]
        made = (line for line in definition.lines if line.makes_member)
        for condition, lines in itertools.groupby(made, lambda line: line.present.written()):
            assignments = [f"self.{line.attribute} = {self._member(line)}" for line in lines]
            is_always = condition == "True"
            body += assignments if is_always else [f"if {condition}:", *indented(assignments)]
        return body

    def arguments(self, line: Line, prefix: str) -> list[str]:
        """Those of a function of ours, which follow its tensors."""
        made = _made(line)
        slots = ((path[0], slot) for path, slot in line.arguments.items())
        given = ((name, slot.written(prefix)) for name, slot in slots)
        return [f"{name}={text}" for name, text in given if not _is_default(made, name, text)]

    def _member(self, line: Line) -> str:
        taken = {name for slot in line.slots for name in slot.parameters}
        columns: dict[ArgumentPath, str] = {}
        for path in line.columns:
            columns[path] = fresh(path[-1], {*taken, *columns.values()})
        made = self._call(_made(line), line, (), columns)
        if not (line.turns and line.statement.member and line.statement.member.stack):
            return made
        if len(columns) > _MAX_COLUMN_NAMES and made.endswith(f"({', '.join(columns.values())})"):
            header = textwrap.indent(textwrap.fill(", ".join(columns.values()), 72), "# ")
            rows = line.turns.written()
            return f"[{made.partition('(')[0]}(*row)\n{header}\nfor row in {rows}]"
        if columns:
            return f"[{made} for {', '.join(columns.values())} in {line.turns.written()}]"
        return f"[{made} for _ in range({line.turns.written()})]"

    def _call(
        self, made: Construction, line: Line, at: ArgumentPath, columns: dict[ArgumentPath, str]
    ) -> str:
        is_ours = isinstance(made.callee, Definition)
        arguments: list[str] = []
        by_position = True
        for name, value in made.arguments.items():
            path = (*at, name)
            if isinstance(value, Construction):
                text = self._call(value, line, path, columns)
                text = f"{self.helpers[text]}()" if text in self.helpers else text
            else:
                text = columns.get(path) or line.arguments[path].written()
            if _is_default(made, name, text):
                by_position = False
                continue
            is_plain = text == name if is_ours else name not in made.defaults and len(arguments) < 2
            by_position &= is_plain or (is_ours and not arguments and name not in made.defaults)
            arguments.append(text if by_position else f"{name}={text}")
        if made.callee == "self.add_weight":
            arguments.append(f"name={line.attribute!r}")
        return f"{self._names[made.callee] if is_ours else made.callee}({', '.join(arguments)})"


def _made(line: Line) -> Construction:
    made = line.statement.member.construction if line.statement.member else line.statement.function
    assert made
    return made


def _is_default(made: Construction, name: str, text: str) -> bool:
    return name in made.defaults and text == literal(made.defaults[name])


def _used_in_call(line: Line) -> list[Slot]:
    member = line.statement.member
    slots = [*line.literals, line.present, *(() if member else line.arguments.values())]
    return slots + ([line.turns] if line.turns and not (member and member.stack) else [])


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]
