"""Plug-ins for the tests, most of them faulty."""

import ast
import sys

import libcst as cst
from libcst.codemod import CodemodCommand, SkipFile, VisitorBasedCodemodCommand

from tpumigrate.codemod import Rule


def rule(name):
    def define(handler):
        made = Rule(name, "api", "A sample.", "")
        made.on_call("house.f")(handler)
        return made

    return define


@rule("raises")
def raises(file, call):
    file.fix(raises, call, "Half done.")
    file.replace(call.func, "half")
    file.module.root.body.clear()
    raise KeyError("lost")


@rule("exits")
def exits(_file, _call):
    print("goodbye")
    sys.exit(3)


@rule("raises-later")
def raises_later(file, call):
    file.fix(raises_later, call, "Deferred.")
    file.rewrite(call, lambda _node: 1 / 0)


@rule("writes-nonsense")
def writes_nonsense(file, call):
    file.fix(writes_nonsense, call, "Broken.")
    file.replace(call, "def (")


@rule("edits-silently")
def edits_silently(file, call):
    file.replace(call, "None")


@rule("never-ends")
def never_ends(file, call):
    file.fix(never_ends, call, "Once more.")
    file.statements.insert_before(file.module.statement_of(call), "again = 1")


@rule("counts-down")
def counts_down(file, call):
    if (left := call.args[0].value) and file.fix(counts_down, call, f"{left} left."):
        file.replace(call.args[0], str(left - 1))


@rule("checks-first")
def checks_first(file, call):
    file.fix(checks_first, call, "Checked.")
    file.statements.replace(file.module.statement_of(call), ["x = 1", "if x:\n    house.g()"])


@rule("names-a-lost-one")
def names_a_lost_one(file, call):
    file.fix(names_a_lost_one, call, "Unwrapped.")
    file.replace(call.func, "tf.contrib.opt.Second")


@rule("compat-v1")
def takes_a_name(_file, _call):
    raise AssertionError


after_migration = Rule("after-migration", "api", "Matches only what the built-in rules wrote.", "")


@after_migration.on(ast.Attribute)
def _rename(file, node):
    if file.source(node) == "tf.estimator.tpu.TPUConfig":
        file.fix(after_migration, node, "Ours now.")
        file.replace(node, file.spell("house:Config", node))


class UseContrib(VisitorBasedCodemodCommand):
    DESCRIPTION = "Call contrib directly."

    def leave_Attribute(self, _original, updated):
        if cst.Module([]).code_for_node(updated) != "house.f":
            return updated
        self.warn("Check the arguments.")
        return cst.parse_expression("tf.contrib.tpu.TPUConfig")


class SwapArguments(VisitorBasedCodemodCommand):
    def leave_Call(self, _original, call):
        values = [argument.value for argument in reversed(call.args)]
        return call.with_changes(
            args=[a.with_changes(value=v) for a, v in zip(call.args, values, strict=True)]
        )


class Raises(CodemodCommand):
    def transform_module_impl(self, _tree):
        raise RuntimeError("no luck")


class Skips(CodemodCommand):
    def transform_module_impl(self, _tree):
        raise SkipFile("not mine")


class NeedsArguments(Raises):
    def __init__(self, context, _name):
        super().__init__(context)
