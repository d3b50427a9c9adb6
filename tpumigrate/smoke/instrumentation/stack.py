"""Tell the user's stack frames from those of libraries and of the support package."""

from __future__ import annotations

import os
import sys
from pathlib import PurePath
from typing import Any, Iterable, Tuple

from .config import Config
from .overlay import is_inside

Frame = Tuple[str, int]  # A file name and a line number.


def is_user_file(filename: str, config: Config) -> bool:
    """Whether a source file is in the project's scratch copy, and not an installed package."""
    view = os.path.join(config.scratch, "view")
    if filename.startswith("<"):
        return False
    return is_inside(os.path.abspath(filename), view) and "-packages/" not in filename


def is_support_file(filename: str, config: Config) -> bool:
    return any(
        folder.name in config.support_names and str(folder) not in config.own_folders
        for folder in PurePath(os.path.abspath(filename)).parents
    )


def is_own_file(filename: str, config: Config) -> bool:
    """Whether the user wrote it. The support package is in their project too."""
    return is_user_file(filename, config) and not is_support_file(filename, config)


def user_frames(frames: Iterable[Frame], config: Config) -> list[Frame]:
    return [(os.path.abspath(name), line) for name, line in frames if is_user_file(name, config)]


def running_frames() -> list[Frame]:
    """The caller's stack, innermost frame first."""
    frames = []
    frame: Any = sys._getframe(1)
    while frame:
        frames.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return frames
