"""Fold the statements into the classes, functions and loops that the author wrote."""
