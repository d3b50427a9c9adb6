"""Calls a user's function with only the arguments that it declares, as Estimator did."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


def accepts(function: Callable[..., Any], name: str) -> bool:
    """Whether `function` has a parameter `name` that functools.partial has not already bound."""
    parameter = inspect.signature(function).parameters.get(name)
    if parameter is None or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    return not (isinstance(function, functools.partial) and name in function.keywords)


def call_by_name(function: Callable[..., Any], **available: Any) -> Any:
    return function(**{name: v for name, v in available.items() if accepts(function, name)})
