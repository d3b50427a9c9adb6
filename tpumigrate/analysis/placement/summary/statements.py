"""Goes through a module's statements, and records what each scope assigns, calls and returns."""

import ast
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from tpumigrate.analysis.binding_extents import Assumption
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.call_names import LEAVE_THE_DEVICE
from tpumigrate.analysis.placement.result import Position, span
from tpumigrate.analysis.placement.summary import nodes
from tpumigrate.analysis.placement.summary.additions import ADD_MANY, ADD_ONE
from tpumigrate.analysis.placement.summary.expressions import ExpressionTranslator
from tpumigrate.analysis.placement.summary.nodes import Assignment, Call, Expr, Scope
from tpumigrate.analysis.placement.summary.possible_tensors import (
    names_in_loops_and_variables,
    names_in_slices,
)
from tpumigrate.analysis.placement.tpu_conditions import ends_on_tpu
from tpumigrate.analysis.scopes import Binding
from tpumigrate.analysis.tree import end_position, position
from tpumigrate.names.replacements import api_name

_JUMPS = (ast.Return, ast.Continue, ast.Break)


class StatementTranslator(ExpressionTranslator):
    """Leaves out the branches that a TPU never takes."""

    def __init__(
        self, module: Module, assume: Assumption | None, values: dict[Binding, list[Assignment]]
    ) -> None:
        super().__init__(module, assume, values)
        self.stubs: dict[int, tuple[ast.FunctionDef, Scope]] = {}
        """By line, each function that only stands for another part, and the scope around it."""
        self._stub_lines: Container[int] = ()
        self._scopes: dict[ast.AST, Scope] = {module.root: self.scope}

    def translate_outline(self, stub_lines: Container[int]) -> list[Scope]:
        """The module's scope, then all those inside it."""
        self._stub_lines = stub_lines
        self._block(self.module.root.body)
        return self._finished()

    def translate_function(self, parent: Scope) -> list[Scope]:
        """For a module that is one function of `parent`: its scope, then all the others."""
        outermost = self.module.nodes(ast.FunctionDef)[0]
        self.scope.kind = parent.kind  # a copy takes the calls in decorators and defaults
        self.function(outermost)
        copy, *scopes = self._finished()
        for scope in scopes:
            scope.parent = parent if scope.parent is copy else scope.parent
        return sorted(scopes, key=lambda scope: scope is not self._scopes[outermost])

    def _finished(self) -> list[Scope]:
        for scope, where, name in self._located(names_in_slices(self.module)):
            scope.slice_names[where] = name
        names = names_in_loops_and_variables(self.module, self.calls_of_interest)
        for scope, where, name in self._located(names):
            scope.possible_tensors[where] = name
        return list(self._scopes.values())

    def _located(self, names: Iterator[ast.Name]) -> Iterator[tuple[Scope, Position, Expr]]:
        for name in names:
            if (function := self.module.function_of(name)) and function in self._scopes:
                self.scope_node = self.module.scope_of(name)
                yield self._scopes[function], position(name), self.expression(name)

    @contextmanager
    def _inside(self, node: ast.AST, scope: Scope) -> Iterator[None]:
        outside = self.scope, self.scope_node
        self.scope, self.scope_node = self._scopes.setdefault(node, scope), node
        yield
        self.scope, self.scope_node = outside

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for at, node in enumerate(statements, 1):
            if not isinstance(node, ast.If):
                self._statement(node)
            elif (taken := self.assume and self.assume(node.test)) is None:
                self._undecided_if(node, statements[at:])
            else:
                if taken and getattr(node.test, "id", "") in self.scope.parameters:
                    lines = position(node), end_position(node.body[-1])
                    branch = nodes.Branch(self.expression(node.test), True, *lines)
                    self.scope.tpu_branches.append(branch)
                self._block(node.body if taken else node.orelse)
                if ends_on_tpu(node):
                    return

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self.expression(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.Expr():
                self._record_addition(node.value, self.expression(node.value))
            case ast.Return():
                self.scope.returns.append(self.expression(node.value or ast.Constant(None)))
                self.scope.return_positions.append(position(node))
            case ast.FunctionDef() if node.lineno in self._stub_lines:
                self.stubs[node.lineno] = node, self.scope
                self._record(self.module.binding_of(node), nodes.OtherPart(node.lineno))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._record(self.module.binding_of(node), self.function(node))
            case ast.ClassDef():
                scope = Scope(
                    "class", node.name, span(node), self.scope, bases=self.each(node.bases)
                )
                with self._inside(node, scope):
                    self._block(node.body)
                self._record(self.module.binding_of(node), nodes.Definition(scope))
            case ast.Import() | ast.ImportFrom():
                for binding in map(self.module.binding_of, node.names):
                    self._record(binding, nodes.Import(api_name(binding.imported)))
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.For() | ast.AsyncFor():
                self.assign(node.target, nodes.Element(self.expression(node.iter)))
                self._block(node.body + node.orelse)
            case ast.AugAssign():
                self.assign(node.target, nodes.Arithmetic(self.each([node.target, node.value])))
            case ast.AnnAssign(value=ast.expr() as given):
                self.assign(node.target, self.expression(given))
            case ast.Delete():
                for target in node.targets:
                    if isinstance(target, ast.Subscript):
                        self.change_items(target.value, None, self.expression(target.slice))
                self._children(node)
            case ast.Raise() | ast.Assert() | ast.AnnAssign():
                pass  # they add nothing to a graph
            case _:
                self._children(node)

    def _children(self, node: ast.AST) -> None:
        """For `while`, `try` and `match`, which bind no value that can be followed."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self._block([child])
            elif isinstance(child, ast.expr):
                self.expression(child)
            else:
                self._children(child)

    def _undecided_if(self, node: ast.If, following: Sequence[ast.stmt]) -> None:
        """`following` are the statements that come next if neither branch jumps."""
        test = self.expression(node.test)
        for block, value in ((node.body, True), (node.orelse, False)):
            if block:
                self.add_branch(test, value, block[0], block[-1])
                if following and isinstance(block[-1], _JUMPS):
                    self.add_branch(test, not value, following[0], following[-1])
        self._block(node.body)
        match node.orelse:
            case [ast.If() as other] if not self.assume or self.assume(other.test) is None:
                self._undecided_if(other, following if isinstance(node.body[-1], _JUMPS) else ())
            case _:
                self._block(node.orelse)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        calls_before, is_lifted = len(self.scope.calls), False
        for item in node.items:
            if isinstance(manager := self.expression(item.context_expr), Call):
                is_lifted |= manager.called in LEAVE_THE_DEVICE
                if manager.called == "scope":
                    block = nodes.ScopeBlock(manager.receiver, node.lineno, span(node)[2])
                    self.scope.scope_blocks.append(block)
            if item.optional_vars:
                self.assign(item.optional_vars, nodes.UNKNOWN)
        self._block(node.body)
        if is_lifted:  # the block runs outside the computation
            del self.scope.calls[calls_before:]

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Expr:
        taken = node.args
        positional = taken.posonlyargs + taken.args
        parameters = {parameter.arg: parameter for parameter in positional + taken.kwonlyargs}
        for stars, rest in (("*", taken.vararg), ("**", taken.kwarg)):
            if rest:
                parameters[stars + rest.arg] = rest
        optional = positional[len(positional) - len(taken.defaults) :] + taken.kwonlyargs
        defaults = zip(optional, [*taken.defaults, *taken.kw_defaults], strict=True)
        scope = Scope("function", getattr(node, "name", ""), span(node), self.scope)
        scope.parameters, scope.positional = list(parameters), len(positional)
        scope.defaults = {each.arg: self.expression(value) for each, value in defaults if value}
        scope.decorators = self.each(getattr(node, "decorator_list", ()))
        self.scope.functions.append(scope)
        with self._inside(node, scope):
            for name, parameter in parameters.items():
                self._record(self.module.binding_of(parameter), nodes.Parameter(name))
            if isinstance(node, ast.Lambda):
                self._statement(ast.copy_location(ast.Return(node.body), node.body))
            else:
                self._block(node.body)
        return nodes.Definition(scope)

    def assign(self, target: ast.expr, value: Expr) -> None:
        match target:
            case ast.Name():
                self._record(self.module.binding_of(target), value)
            case ast.Attribute():
                if method := self._method_of(target.value):
                    method.attributes.setdefault(target.attr, []).append(
                        Assignment(value, self.scope)
                    )
            case ast.Subscript():
                self._add_to(
                    target.value, nodes.Dictionary([(self.expression(target.slice), value)])
                )
            case ast.Starred():
                self.assign(target.value, nodes.Collection(value))
            case ast.Tuple() | ast.List():
                is_counted = True  # positions after `*rest` are not known
                for index, each in enumerate(target.elts):
                    is_counted &= not isinstance(each, ast.Starred)
                    self.assign(
                        each, nodes.Unpacked(value, index) if is_counted else nodes.Element(value)
                    )

    def _record(self, binding: Binding, value: Expr) -> None:
        if owner := self._scopes.get(binding.scope):
            assignment = Assignment(value, self.scope)
            self.values.setdefault(binding, []).append(assignment)
            owner.variables.setdefault(binding.name, []).append(assignment)
        else:
            self.comprehension_variables[binding] = value

    def _method_of(self, node: ast.expr) -> Scope | None:
        """The method whose `self` this is, if it is one."""
        if isinstance(node, ast.Name) and node.id == "self":
            for binding in self.module.lookup("self", node, self.scope_node):
                method = self._scopes.get(binding.scope)
                if method and method.parent and method.parent.kind == "class":
                    return method
        return None

    def _record_addition(self, node: ast.expr, translated: Expr) -> None:
        """Record the effect of a statement such as `items.append(item)`."""
        match node, translated:
            case ast.Call(func=ast.Attribute(value=container)), Call(args=[*_, added]) as call:
                if call.called in ADD_ONE:
                    self._add_to(container, nodes.Collection(added))
                elif call.called in ADD_MANY:
                    self._add_to(container, nodes.Sequence([nodes.Starred(added)]))
        match node, translated:
            case ast.Call(func=ast.Attribute(value=container, attr="update")), Call() as call:
                for keyword, value in call.keywords.items():
                    key = None if keyword == "**" else nodes.Constant(keyword)
                    self.change_items(container, nodes.Dictionary([(key, value)]), None)
            case ast.Call(args=given), Call(callee, called=name) if _may_change_arguments(callee):
                for each in given if name not in (*ADD_ONE, *ADD_MANY, "print") else ():
                    self.change_items(each, None, None)

    def _add_to(self, container: ast.expr, items: Expr) -> None:
        """What is put into a list or dict counts as one more value of the variable that has it."""
        self.change_items(container, items, None)
        if isinstance(container, ast.Attribute):
            self.assign(container, items)
        elif isinstance(container, ast.Name):
            for binding in self.module.lookup(
                container.id, container, self.scope_node, self.assume
            ):
                if binding.scope in self._scopes:
                    self._record(binding, items)


def _may_change_arguments(callee: Expr) -> bool:
    """Whether a call that is a statement of its own may take items out of a dict it is given."""
    dotted = callee.dotted if isinstance(callee, nodes.Import) else ""
    return not (dotted.startswith("tf.") or "logging." in dotted)
