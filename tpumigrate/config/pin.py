"""What the dependency files of one folder say about its TensorFlow."""

from typing import NamedTuple

from tpumigrate.config.settings import Version


class Pin(NamedTuple):
    version: Version | None = None
    """None if the folder's files do not name TensorFlow, admit both versions, or disagree."""
    is_a_target: bool = False
    """It asks for a release that a migration leads to, so it may be newer than the code."""
