"""Converts Python 2 syntax, which `ast` and libcst cannot read."""

import re
from functools import cache
from typing import Any

# These need the file system, undo `from __future__`, or only change style.
_LEFT_OUT = {"import", "future", "buffer", "idioms", "set_literal", "ws_comma", "sorted"}


@cache
def _converter() -> Any:
    # These are slow to import, and seldom needed.
    import logging

    from fissix import refactor

    logging.getLogger("RefactoringTool").setLevel(logging.CRITICAL)
    fixers = refactor.get_fixers_from_package("fissix.fixes")
    return refactor.RefactoringTool([f for f in fixers if f.split("fix_")[-1] not in _LEFT_OUT])


def convert(text: str) -> str | None:
    """None if the text is not Python 2 either."""
    from fissix.pgen2.parse import ParseError
    from fissix.pgen2.tokenize import TokenError

    ending = "\r\n" if "\r\n" in text else "\n"
    try:
        converted = str(_converter().refactor_string(text + ending, "source"))
    except (ParseError, TokenError, SyntaxError, RecursionError):
        return None
    converted = converted.removesuffix(ending)
    if "\n" not in text.replace("\r\n", ""):  # fissix ends the imports that it adds with \n
        converted = re.sub(r"\r?\n", ending, converted)
    return converted
