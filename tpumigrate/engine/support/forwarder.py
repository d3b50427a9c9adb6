"""A forwarder is a `tpu_support/__init__.py` that loads the project's copy from another folder."""

import os
import re
from pathlib import Path

_TEMPLATE = '''"""Forwards to the project's one copy of this package. Written here by tpumigrate."""

import importlib.util
import sys
from pathlib import Path

_COPY = {path}

_file = (Path(__file__).resolve().parent / _COPY / "__init__.py").resolve()
_spec = importlib.util.spec_from_file_location(__name__, _file)
sys.modules[__name__] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
'''
_PATH = re.compile(rb"""^_COPY = (["'])(.*)\1""", re.MULTILINE)


def render_forwarder(folder: Path, copy: Path) -> bytes:
    """The `__init__.py` for `folder`. The path in it is relative, so that the project can move."""
    path = Path(os.path.relpath(copy, folder)).as_posix()
    escaped = path.encode("unicode_escape").decode().replace('"', r"\x22")
    return _TEMPLATE.format(path=f'"{escaped}"').encode()


def forwarded_to(folder: Path, init: bytes) -> Path | None:
    """The folder that an `__init__.py` forwards to; None if it is not a forwarder."""
    match = _PATH.search(init)
    if match is None:
        return None
    return Path(os.path.normpath(folder / match[2].decode("unicode_escape", "replace")))
