"""Follows an expression to what it can be, through names, calls, classes and modules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tpumigrate.analysis.placement import containers, vocabulary
from tpumigrate.analysis.placement.expressions import UNKNOWN, Expr, last_name, passed
from tpumigrate.analysis.placement.values import (
    Class,
    File,
    Frame,
    Function,
    Instance,
    Term,
    Value,
    bind,
    other_keywords,
)
from tpumigrate.analysis.project import Project
from tpumigrate.names.replacements import api_name

# One question gets this much work, so the survey takes time in proportion to the project.
_STEPS = 600
_DEPTH = 60
_PLAIN = {"const", "seq", "dict", "many", "math", "test", "slice", "data", "params", "unknown"}


class Flow:
    def __init__(self, project: Project, files: Mapping[Path, File]) -> None:
        self.project, self.files = project, files
        self.members = frozenset().union(*(file.outline.methods for file in files.values()))
        """Every name that some class of the project defines."""
        self._overwritten = frozenset().union(*(f.outline.overwritten for f in files.values()))
        self._steps = self._depth = 0
        self._callers: dict[int, list[Frame]] = {}
        self._globals: dict[str, Expr] = {}
        self._lineages: dict[Frame, list[Frame]] = {}

    def values(self, expr: Expr | None, frame: Frame) -> list[Value]:
        if expr is None:
            return []
        if expr[0] in _PLAIN:
            return [Term(expr, frame)]
        if known := frame.known.get(id(expr)):
            return known[1]
        self._steps = self._steps + 1 if self._depth else 0
        if self._steps > _STEPS or self._depth > _DEPTH:
            return [Term(UNKNOWN, frame)]
        frame.known[id(expr)] = expr, []  # ends a cycle
        self._depth += 1
        found = list({id(value): value for value in self._follow(expr, frame)}.values())
        self._depth -= 1
        frame.known[id(expr)] = expr, found
        if self._steps > _STEPS and self._depth:
            del frame.known[id(expr)]
        return found

    def terms(self, expr: Expr | None, frame: Frame) -> list[Term]:
        return [value for value in self.values(expr, frame) if isinstance(value, Term)]

    def name_of(self, call: Term) -> str:
        """The dotted name of what a call calls, if that is outside the project."""
        callee = call.expr[1]
        if callee[0] == "import" and callee[1].startswith("tf."):
            return callee[1]
        if callee[0] == "attr":
            return ""
        names = (term.expr for term in self.terms(callee, call.frame))
        return next((name[1] for name in names if name[0] == "import"), "")

    def functions(self, expr: Expr | None, frame: Frame) -> list[Function]:
        """What runs when the expression is called, constructors apart."""
        return [f for value in self.values(expr, frame) for f in self.as_functions(value)]

    def as_functions(self, value: Value) -> list[Function]:
        if isinstance(value, Instance):
            return self.methods(value, "__call__") or self.methods(value, "call")
        return [value] if isinstance(value, Function) else []

    def methods(self, instance: Instance, name: str) -> list[Function]:
        return [m for m in self._member(instance, name) if isinstance(m, Function)]

    def lineage(self, body: Frame) -> list[Frame]:
        """A class and those of its bases that are in the project."""
        if body not in self._lineages:
            line = self._lineages[body] = [body]
            for base in body.scope.bases:
                for value in self.values(base, body.outer or body):
                    if isinstance(value, Class):
                        line += [up for up in self.lineage(value.body) if up not in line]
        return self._lineages[body]

    def returned(self, frame: Frame) -> Iterator[Value]:
        for expr in frame.scope.returns:
            yield from self.values(expr, frame)

    def _follow(self, expr: Expr, frame: Frame) -> Iterator[Value]:
        match expr:
            case ("name", name, line):
                yield from self._variable(name, line, frame) or [Term(expr, frame)]
            case ("import", name):
                yield from self._imported(name, frame) or [Term(expr, frame)]
            case ("call", *_):
                yield from self._result(Term(expr, frame))
            case ("attr", base, name):
                found = self._attributes(base, name, frame)
                yield from found
                if not found or name in self._overwritten:
                    yield Term(expr, frame)
            case ("def", number):
                scope = frame.file.scopes[number]
                if scope.kind == "function":
                    yield Function(frame.file, scope, frame)
                elif frame.arguments is None:
                    yield Class(frame.file.frame(number))
                else:
                    yield Class(Frame(frame.file, scope, frame))
            case ("either", options):
                for option in options:
                    yield from self.values(option, frame)
            case ("item" | "part" | "element", *_):
                yield from containers.taken_out(self, expr, frame)
            case _:
                yield Term(expr, frame)

    def _variable(self, name: str, line: int, start: Frame) -> list[Value]:
        frame: Frame | None = start
        while frame is not None:
            scope = frame.scope
            if frame is start or scope.kind != "class":
                assigned = scope.assigned.get(name, ())
                reaching, hidden = _reaching(assigned, line) if frame is start else (assigned, 0)
                found = [] if hidden else self._parameter(name, frame)
                for value, _, _ in reaching or (() if found else assigned):
                    found = found + self.values(value, frame)
                if found or assigned:
                    return found
            frame = frame.outer
        stars = start.file.scopes[0].assigned.get("*", ())
        return [v for (_, star), *_ in stars for v in self._imported(star[:-1] + name, start)]

    def _parameter(self, name: str, frame: Frame) -> list[Value]:
        scope, arguments, outer = frame.scope, frame.arguments, frame.outer or frame
        if name not in scope.parameters:
            if "*" + name in scope.parameters and arguments and "*" in arguments:
                frame.read_arguments = True
                return self.values(*arguments["*"])
            if "**" + name in scope.parameters and arguments is not None:
                frame.read_arguments = True
                return other_keywords(frame)
            is_rest = "*" + name in scope.parameters or "**" + name in scope.parameters
            return [Term(UNKNOWN, frame)] if is_rest else []
        if name in ("self", "cls") and outer.scope.kind == "class":
            frame.receiver = frame.receiver or Instance(outer, None)
            return [frame.receiver]
        if arguments is None:
            found = [v for call in self._calls_of(frame) for v in self._parameter(name, call)]
            return found or [Term(UNKNOWN, frame), *self.values(scope.defaults.get(name), outer)]
        frame.read_arguments = True
        if name in arguments:
            return self.values(*arguments[name])
        found = self.values(scope.defaults.get(name), outer)
        if unpacked := arguments.get("**"):
            key = "item", unpacked.expr, ("const", name)
            found = found + self.values(key, unpacked.frame)
        return found if found and "*" not in arguments else [*found, Term(UNKNOWN, frame)]

    def _calls_of(self, frame: Frame) -> list[Frame]:
        """One frame for each place that calls this function by its name."""
        scope = frame.scope
        if id(scope) in self._callers:
            return self._callers[id(scope)]
        found = self._callers[id(scope)] = []
        names = [scope.name]
        if scope.name == "__init__" and frame.outer:
            names.append(frame.outer.scope.name)
        steps = self._steps
        for file in self._users_of(frame.file):
            for name in file.outline.called.intersection(names):
                for call, number in file.calls[name]:
                    self._steps = 0
                    found += [f for f in self._entered(call, file, number) if f.scope is scope]
        self._steps = steps
        return found

    def _entered(self, call: Expr, file: File, number: int) -> list[Frame]:
        frame = file.frame(number)
        if last_name(call[1]) == "partial":
            return [bind(function, None) for function in self.functions(call, frame)]
        return self.entered(Term(call, frame))

    def entered(self, call: Term) -> list[Frame]:
        """The frames that a call starts."""
        frames = []
        for value in self.values(call.expr[1], call.frame):
            functions = self.as_functions(value)
            if isinstance(value, Class):
                functions = self.methods(Instance(value.body, call), "__init__")
            frames += [bind(function, call) for function in functions]
        return frames

    def _users_of(self, file: File) -> list[File]:
        importers = self.project.importers
        paths = {file.path, *importers[file.path]}
        paths.update(*(importers[path] for path in paths if path.name == "__init__.py"))
        return [self.files[path] for path in sorted(paths) if path in self.files]

    def _imported(self, name: str, frame: Frame) -> list[Value]:
        location = None if name.startswith("tf.") else self.project.locate(frame.file.path, name)
        if not (location and location.attributes and location.file in self.files):
            return []
        top = self.files[location.file].frame(0)
        first, *rest = location.attributes
        found = self.values(self._globals.setdefault(first, ("name", first, 0)), top)
        found = [v for v in found if not (isinstance(v, Term) and v.expr[0] == "name")]
        for attribute in rest:
            found = [value for owner in found for value in self._attribute(owner, attribute)]
        return found

    def _attributes(self, base: Expr, name: str, frame: Frame) -> list[Value]:
        if name not in self.members:
            return []
        if base[0] == "call" and last_name(base[1]) == "super" and frame.outer:
            instance = frame.receiver or Instance(frame.outer, None)
            return self._member(instance, name, self.lineage(frame.outer)[1:])
        return [v for owner in self.values(base, frame) for v in self._attribute(owner, name)]

    def _attribute(self, owner: Value, name: str) -> list[Value]:
        if isinstance(owner, Instance):
            return self._member(owner, name)
        if isinstance(owner, Class):
            return self._member(Instance(owner.body, None), name, on_class=True)
        if isinstance(owner, Term) and owner.expr[0] == "import":  # a module that was passed on
            dotted = f"{owner.expr[1]}.{name}"
            dotted = api_name("tensorflow" + dotted[2:]) if dotted.startswith("tf.") else dotted
            return self.values(("import", dotted), owner.frame)
        return []

    def _member(
        self, instance: Instance, name: str, line: list[Frame] | None = None, on_class: bool = False
    ) -> list[Value]:
        found: list[Value] = []
        for body in self.lineage(instance.body) if line is None else line:
            for expr, number in body.scope.fields.get(name, ()):
                found += self.values(expr, self._method_frame(instance, body, number))
            if name in body.scope.assigned:
                for value in self._variable(name, 0, body):
                    found += self._bound(value, instance, on_class)
                break
        return found

    def _bound(self, value: Value, instance: Instance, on_class: bool) -> list[Value]:
        if not isinstance(value, Function):
            return [value]
        marks = set(map(last_name, value.scope.decorators))
        if "staticmethod" in marks or (on_class and "classmethod" not in marks):
            return [value]
        method = replace(value, receiver=instance)
        return list(self.returned(bind(method, None))) if "property" in marks else [method]

    def _method_frame(self, instance: Instance, body: Frame, number: int) -> Frame:
        scope = body.file.scopes[number]
        if id(scope) not in instance.frames:
            frame = Frame(body.file, scope, body, None, instance)
            if instance.made_by and scope.name == "__init__" and body is instance.body:
                frame = bind(Function(body.file, scope, body, instance), instance.made_by)
            instance.frames[id(scope)] = frame
        return instance.frames[id(scope)]

    def _result(self, call: Term) -> Iterator[Value]:
        expr, frame = call
        name = last_name(expr[1])
        if name == "partial" or name in vocabulary.WRAPS_A_FUNCTION:
            wrapped = passed(expr, int(name == "make_template"), "func", "func_", "f")
            if functions := self.functions(wrapped, frame):
                presets = (call,) if name == "partial" else ()
                yield from (replace(f, presets=f.presets + presets) for f in functions)
                return
        followed = False
        for value in self.values(expr[1], frame):
            if isinstance(value, Class):
                followed = True
                yield Instance(value.body, call)
            for function in self.as_functions(value):
                followed |= bool(function.scope.returns)
                yield from self.returned(bind(function, call))
        if not followed:
            yield call


def _reaching(
    assigned: Sequence[tuple[Expr, int, int]], line: int
) -> tuple[Sequence[tuple[Expr, int, int]], bool]:
    """The assignments that a line can see, and whether they hide the parameter of that name."""
    reaching = []
    for entry in reversed(assigned):
        if entry[1] < line:
            reaching.append(entry)
            if line <= entry[2]:
                return reaching, True
    return reaching, False
