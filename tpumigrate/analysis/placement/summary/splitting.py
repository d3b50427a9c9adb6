"""Cuts the top-level functions, and the methods of top-level classes, out of a file's text."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.result import span
from tpumigrate.analysis.placement.summary.additions import containers_added_to

OUTLINE = 0
"""The part that is left. Each other part is known by its first line."""


class Split(NamedTuple):
    texts: dict[int, str]
    """By part. The outline has a one-line stub in the place of each other part."""
    part_of_line: list[int]


def split(module: Module) -> Split:
    """A function that changes a global variable stays in the outline, where that variable is."""
    lines = module.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    changing = _lines_that_change_globals(module)
    texts, part_of_line = {}, [OUTLINE] * (len(lines) + 1)
    for node in _outer_functions(module):
        first, last = span([*node.decorator_list, node][0])[0], span(node)[2]
        own = lines[first - 1 : last]
        if _stands_alone(own) and not any(first <= line <= last for line in changing):
            texts[first] = "\n".join(own)
            stub = f"{lines[node.lineno - 1][: node.col_offset]}def {node.name}(): 0"
            lines[first - 1 : last] = [stub] + [""] * (last - first)
            part_of_line[first : last + 1] = [first] * len(own)
    texts[OUTLINE] = "\n".join(lines)
    return Split(texts, part_of_line)


def _outer_functions(module: Module) -> Iterator[ast.FunctionDef]:
    for statement in module.root.body:
        for node in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
            if isinstance(node, ast.FunctionDef):
                yield node


def _stands_alone(lines: list[str]) -> bool:
    """False for oddities such as `@(` on a line of its own, or a backslash at the very end."""
    return lines[0].lstrip(" \t").startswith(("@", "def ")) and not lines[-1].endswith("\\")


def _lines_that_change_globals(module: Module) -> list[int]:
    names = (each for each in containers_added_to(module) if isinstance(each, ast.Name))
    added_to = (n for n in names if any(b.scope is module.root for b in module.bindings(n)))
    return [span(node)[0] for node in (*added_to, *module.nodes(ast.Global))]
