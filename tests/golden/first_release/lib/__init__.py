"""A package that both scripts import."""
