"""Follow model_fn as it runs, to learn which function, scope, loop and line made each op."""

from __future__ import annotations

import ast
import bisect
import contextlib
import functools
import linecache
import os
import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Callable, Collection, Iterator, NamedTuple

import tensorflow.compat.v1 as tf

from . import naming

_METHODS_NAMED_BY_CLASS = ("__init__", "__call__", "call", "build", "forward")


@dataclass(eq=False)
class Block:
    """One call of the user's function, one variable scope that it opens, or one turn of a loop."""

    kind: str  # function, scope or loop
    name: str
    parent: Block | None
    file: str
    first_line: int
    last_line: int = 0  # Of a loop's body.
    called_at: int = 0  # The line of the parent's code.
    scope: str = ""
    sizes: dict[str, Any] = field(default_factory=dict)  # The numbers and flags in its variables.
    names: dict[str, list[str]] = field(default_factory=dict)  # Its variables, for each tensor.
    children: Counter[tuple[str, str]] = field(default_factory=Counter)
    ordinal: int = 0  # Among its parent's blocks of the same name.

    def __post_init__(self) -> None:
        if self.parent:
            self.ordinal = self.parent.children[self.kind, self.name]
            self.parent.children[self.kind, self.name] += 1


class Site(NamedTuple):
    block: Block | None
    line: int


class LibraryCall(NamedTuple):
    function: tuple[str, str]  # The file's base name, and the function's.
    arguments: dict[str, Any]
    locals: dict[str, Any]  # When it returned.
    result: Any
    ops: range
    site: Site
    is_users: bool  # Whether the user's code made the call itself.


def _loops(file: str) -> list[tuple[int, int]]:
    """The first and last line of each loop's body, outermost first."""
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    loops = [node for node in nodes if isinstance(node, (ast.For, ast.While))]
    return sorted((loop.body[0].lineno, loop.body[-1].end_lineno or 0) for loop in loops)


class _UserFrame:
    """Receives the trace events of one call of the user's function."""

    def __init__(self, tree: CallTree, frame: Any) -> None:
        self._tree, self._caller = tree, tree.site
        code, owner = frame.f_code, frame.f_locals.get("self")
        by_class = owner is not None and code.co_name in _METHODS_NAMED_BY_CLASS
        name = type(owner).__name__ if by_class else code.co_name
        parent, line = self._caller
        self._function = Block("function", name, parent, code.co_filename, code.co_firstlineno)
        self._function.called_at = line
        self._function.scope = tf.get_variable_scope().name
        self._function.sizes = naming.sizes_in(frame.f_locals)
        self._open = [self._function]
        self._line = code.co_firstlineno

    def __call__(self, frame: Any, event: str, _argument: Any) -> Any:
        naming.note_tensors(frame.f_locals, self._tree.graph, self._function.names)
        if event == "line":
            self._follow_blocks(frame)
            self._line = frame.f_lineno
            self._tree.move_to(Site(self._open[-1], self._line))
        elif event == "return":
            self._close(frame, 1)
            naming.note_layers(frame.f_locals.get("self"), self._tree.attributes)
            self._tree.move_to(self._caller)
        return self

    def _follow_blocks(self, frame: Any) -> None:
        line, scope = frame.f_lineno, tf.get_variable_scope().name
        for depth, block in enumerate(self._open[1:], 1):
            in_scope = f"{scope}/".startswith(f"{block.scope}/") or not block.scope
            in_body = block.kind != "loop" or block.first_line <= line <= block.last_line
            if not (in_scope and in_body):
                self._close(frame, depth)
                break
        outer = self._open[-1].scope
        if scope != outer:
            inside = scope[len(outer) :].strip("/") if scope.startswith(outer) else scope
            self._enter("scope", inside, scope, self._line, 0)
        running = {block.first_line for block in self._open if block.kind == "loop"}
        for first, last in self._tree.loops_in(self._function.file):
            if self._function.first_line < first <= line <= last and first not in running:
                self._enter("loop", "loop", scope, first, last)

    def _enter(self, kind: str, name: str, scope: str, first: int, last: int) -> None:
        block = Block(kind, name, self._open[-1], self._function.file, first, last, first, scope)
        self._open.append(block)

    def _close(self, frame: Any, depth: int) -> None:
        for block in self._open[depth:]:
            block.sizes = naming.sizes_in(frame.f_locals)
        del self._open[depth:]


class CallTree:
    def __init__(
        self,
        graph: Any,
        is_own_file: Callable[[str], bool],
        is_watched: Callable[[tuple[str, str]], bool],
        ended_by_activation: Collection[tuple[str, str]],
    ) -> None:
        self.graph = graph
        self.site = Site(None, 0)
        self.library_calls: list[LibraryCall] = []  # In the order in which they returned.
        self.attributes: dict[str, str] = {}  # The attribute that holds each variable's layer.
        self.loops_in = functools.lru_cache(maxsize=None)(_loops)
        self._is_own_file = functools.lru_cache(maxsize=None)(is_own_file)
        self._is_watched, self._ended_by_activation = is_watched, ended_by_activation
        self._first_ops, self._sites = [0], [self.site]
        self._handlers: dict[Any, Any] = {}

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(before)

    def move_to(self, site: Site) -> None:
        self.site = site
        self._first_ops.append(self.graph.version)
        self._sites.append(site)

    def site_of(self, op_index: int) -> Site:
        return self._sites[bisect.bisect(self._first_ops, op_index) - 1]

    def _on_call(self, frame: Any, _event: str, _argument: Any) -> Any:
        key = id(frame.f_code)  # Code objects compare by content, and slowly.
        if key not in self._handlers:
            self._handlers[key] = self._handler_for(frame.f_code), frame.f_code
        handler = self._handlers[key][0]
        return handler and handler(frame)

    def _handler_for(self, code: Any) -> Any:
        function = os.path.basename(code.co_filename), code.co_name
        if self._is_watched(function):
            return functools.partial(self._watch, function)
        # A comprehension, a lambda or an import belongs to the line that it is on.
        if self._is_own_file(code.co_filename) and not code.co_name.startswith("<"):
            return functools.partial(_UserFrame, self)
        return None

    def _watch(self, function: tuple[str, str], frame: Any) -> Any:
        arguments, first, site = dict(frame.f_locals), self.graph.version, self.site
        is_users = self._is_called_by_user(frame)
        frame.f_trace_lines = function in self._ended_by_activation

        def on_event(frame: Any, event: str, result: Any) -> Any:
            if event == "line":
                if "if activation_fn" not in linecache.getline(*_place(frame)):
                    return on_event
                result, frame.f_trace = frame.f_locals["outputs"], None
            elif event != "return":
                return on_event
            made = range(first, self.graph.version)
            found = dict(frame.f_locals)
            self.library_calls.append(
                LibraryCall(function, arguments, found, result, made, site, is_users)
            )
            return None

        return on_event

    def _is_called_by_user(self, frame: Any) -> bool:
        caller = frame.f_back
        while caller and os.path.basename(caller.f_code.co_filename) in _WRAPPERS:
            caller = caller.f_back
        return bool(caller) and self._is_own_file(caller.f_code.co_filename)


_WRAPPERS = ("deprecation.py", "dispatch.py", "tf_should_use.py", "traceback_utils.py")


def _place(frame: Any) -> tuple[str, int]:
    return frame.f_code.co_filename, frame.f_lineno
