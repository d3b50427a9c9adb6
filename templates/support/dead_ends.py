"""The former name of `unavailable.py`, which code migrated by earlier versions imports."""

from .unavailable import unavailable

__all__ = ["unavailable"]
