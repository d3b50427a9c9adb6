"""Settings from `[tool.tpumigrate]` in the project's pyproject.toml, with flags on top."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from tpumigrate.config.patterns import compile_patterns
from tpumigrate.config.rules import RuleInfo, selects
from tpumigrate.config.settings import Hardware, Settings, SettingsError, Source, Target
from tpumigrate.config.smoke import COMMAND_LINE_ONLY, STAGE_NAMES
from tpumigrate.findings import display_path

_Check = tuple[str, Callable[[Any], bool]]
"""What a value must be, in words and as a test."""


def _one_of(choices: tuple[str, ...]) -> _Check:
    return " or ".join(f'"{choice}"' for choice in choices), lambda value: value in choices


def _are_strings(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _are_patterns(value: Any) -> bool:
    try:
        return _are_strings(value) and (not value or compile_patterns(value) is not None)
    except ValueError:
        return False


def _are_stages(value: Any) -> bool:
    return _are_strings(value) and bool(value) and set(value).issubset(STAGE_NAMES)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


_SWITCH: _Check = "true or false", lambda value: isinstance(value, bool)
_COUNT: _Check = "a whole number from 1", lambda value: type(value) is int and value > 0
_CHECKS: dict[str, _Check] = {
    "target": _one_of(get_args(Target)),
    "hardware": _one_of(get_args(Hardware)),
    "source": _one_of(get_args(Source)),
    "native": _SWITCH,
    "unsafe-fixes": _SWITCH,
    "select": ("a list of rules", _are_strings),
    "ignore": ("a list of rules", _are_strings),
    "exclude": ("a list of .gitignore patterns", _are_patterns),
    "jobs": _COUNT,
    "smoke": ("a command, as one string", lambda value: isinstance(value, str)),
    "smoke-stages": (f"a list of some of {', '.join(STAGE_NAMES)}", _are_stages),
    "smoke-steps": _COUNT,
    "smoke-timeout": ("a number above 0", lambda value: _is_number(value) and value > 0),
    "smoke-tolerance": ("a number from 0", lambda value: _is_number(value) and value >= 0),
    "smoke-ignore-variables": ("a list of patterns", _are_strings),
    "smoke-made-up-data": _SWITCH,
    "smoke-bucket": ('a list of "URL=FOLDER"', _are_strings),
    "smoke-keep": _SWITCH,
}


def read_settings(
    projects: Iterable[Path], flags: Mapping[str, Any], rules: Collection[RuleInfo]
) -> Settings:
    """`flags` holds only what was given, under the names of `Settings`."""
    roots = sorted(set(projects))
    first, *others = (_overridden(_read(root / "pyproject.toml", rules), flags) for root in roots)
    for root, other in zip(roots[1:], others, strict=True):
        if other != first:
            raise SettingsError(
                f"{display_path(roots[0])} and {display_path(root)} are projects with different "
                "[tool.tpumigrate] settings. Migrate one at a time."
            )
    return checked(first, rules)


def read_smoke_settings(root: Path, rules: Collection[RuleInfo]) -> dict[str, Any]:
    """Under the names of the options. A bucket's folder is relative to `root`."""
    table = _read(root / "pyproject.toml", rules)
    found = {name: value for name, value in table.items() if name.startswith("smoke")}
    buckets = (mapping.partition("=") for mapping in found.get("smoke_bucket", ()))
    found["smoke_bucket"] = [
        f"{url}={root / Path(folder).expanduser()}" if folder else url for url, _, folder in buckets
    ]
    return found


def checked(settings: Settings, rules: Collection[RuleInfo]) -> Settings:
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    return Settings(
        **_validated({name.replace("_", "-"): v for name, v in given.items()}, "", rules)
    )


def _overridden(configured: dict[str, Any], flags: Mapping[str, Any]) -> Settings:
    # A rule that a flag asks for runs, even if the file ignores it.
    asked = flags.get("select", ())
    ignore = tuple(rule for rule in configured.get("ignore", ()) if rule not in asked)
    configured = {name: value for name, value in configured.items() if not name.startswith("smoke")}
    return Settings(**{**configured, "ignore": ignore, **flags})


def _read(file: Path, rules: Collection[RuleInfo]) -> dict[str, Any]:
    name = display_path(file)
    try:
        data = file.read_bytes() if file.is_file() else b""
        if b"tpumigrate" not in data:
            return {}  # a mistake in another tool's part must not stop a migration
        import tomli  # most projects have no settings

        tools = tomli.loads(data.decode("utf-8-sig")).get("tool")
    except OSError as error:
        raise SettingsError(f"{name} could not be read: {error.strerror}.") from None
    except ValueError as error:
        raise SettingsError(f"{name} is not valid TOML: {error}.") from None
    table = tools.get("tpumigrate", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise SettingsError(f"{name}: tool.tpumigrate must be a table.")
    return _validated(table, f"{name}: in [tool.tpumigrate], ", rules)


def _validated(table: Mapping[str, Any], place: str, rules: Collection[RuleInfo]) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key in COMMAND_LINE_ONLY:
            raise SettingsError(f"{place}`{key}` is not taken from a project's file. Pass --{key}.")
        if key not in _CHECKS:
            close = difflib.get_close_matches(key, _CHECKS, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"Use {', '.join(_CHECKS)}."
            raise SettingsError(f"{place}`{key}` is not a setting. {hint}")
        expected, is_valid = _CHECKS[key]
        if not is_valid(value):
            raise SettingsError(f"{place}`{key}` must be {expected}, not {value!r}.")
        if key in ("select", "ignore"):
            _check_rules(value, place, rules)
        values[key.replace("-", "_")] = tuple(value) if isinstance(value, list) else value
    return values


def _check_rules(selectors: Iterable[str], place: str, rules: Collection[RuleInfo]) -> None:
    for selector in selectors:
        if not any(selects([selector], rule.name, rule.kind) for rule in rules):
            raise SettingsError(f"{place}there is no rule {selector!r}. See --list-rules.")
