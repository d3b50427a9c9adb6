"""The command line."""

from tpumigrate.cli.command import main

__all__ = ["main"]
