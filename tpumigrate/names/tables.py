"""Loads the generated JSON tables under `data/`."""

import json
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def load(table: str) -> dict[str, Any]:
    return json.loads((files("tpumigrate") / "data" / f"{table}.json").read_bytes())
