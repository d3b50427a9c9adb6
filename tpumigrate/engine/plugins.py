"""Loads the rules that other packages add through the entry-point group `tpumigrate.codemods`."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, get_args

from tpumigrate.codemods import all_rules
from tpumigrate.codemods.rule import Rule
from tpumigrate.findings import Kind

if TYPE_CHECKING:
    from libcst.codemod import Codemod

GROUP = "tpumigrate.codemods"


class PluginError(Exception):
    """A plug-in's own code failed. The message has the exception."""


class Plugin(NamedTuple):
    rule: Rule
    codemod: "type[Codemod] | None" = None
    """For a libcst codemod, which `rule` only names and describes."""
    failure: str | None = None
    """Why it could not be loaded."""


@contextmanager
def running_plugin() -> Iterator[None]:
    """What a plug-in raises becomes a `PluginError`, and what it prints stays out of the diff."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise PluginError(f"{type(error).__name__}: {error}".rstrip(": .")) from error


@cache
def installed_plugins() -> list[Plugin]:
    plugins: dict[str, Plugin] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
        try:
            with running_plugin():
                loaded = _load(entry)
                for plugin in loaded:
                    _check(plugin.rule, plugins)
        except PluginError as error:
            loaded = [_failed(entry, error, plugins)]
        plugins.update((plugin.rule.name, plugin) for plugin in loaded)
    return list(plugins.values())


def available_rules() -> dict[str, Rule]:
    """The built-in rules and the plug-ins', by name, in the order in which they run."""
    rules = [*(plugin.rule for plugin in installed_plugins()), *all_rules().values()]
    return {rule.name: rule for rule in sorted(rules, key=lambda rule: rule.stage)}


def _load(entry: EntryPoint) -> list[Plugin]:
    from libcst.codemod import Codemod  # slow to import, and only plug-ins need it

    found = entry.load()
    if isinstance(found, type) and issubclass(found, Codemod):
        described = getattr(found, "DESCRIPTION", "No description.") != "No description."
        text = (getattr(found, "DESCRIPTION", "") if described else found.__doc__) or entry.value
        summary = " ".join(text.strip().partition("\n\n")[0].split())
        explanation = f"A libcst codemod, `{entry.value}`, that is installed as a plug-in."
        return [Plugin(Rule(entry.name, "api", summary, explanation), found)]
    values = vars(found).values() if isinstance(found, ModuleType) else [found]
    rules = [v for v in values if isinstance(v, Rule) and v not in all_rules().values()]
    if not rules:
        raise TypeError("it is not a Rule, a module with rules, or a libcst Codemod class")
    return [Plugin(rule) for rule in dict.fromkeys(rules)]


def _check(rule: Rule, others: dict[str, Plugin]) -> None:
    if not re.fullmatch(r"[\w-]+", rule.name):
        raise ValueError(f"a rule's name has letters, digits, _ and -, unlike {rule.name!r}")
    if rule.kind not in get_args(Kind):
        raise ValueError(f"a rule's kind is api, tpu or file, not {rule.kind!r}")
    if _is_taken(rule.name, others):
        raise ValueError(f"there is a rule called {rule.name} already")


def _is_taken(name: str, others: dict[str, Plugin]) -> bool:
    return name in others or name in all_rules() or name in (*get_args(Kind), "ALL")


def _failed(entry: EntryPoint, error: PluginError, others: dict[str, Plugin]) -> Plugin:
    """It stays in the list of rules, so that it is seen there and can be ignored by name."""
    name = entry.name
    while _is_taken(name, others):
        name = f"plugin-{name}"
    failure = f"`{entry.value}` could not be loaded ({error})."
    return Plugin(Rule(name, "api", failure, "Repair or uninstall its package."), failure=failure)
