"""The settings of a migration, and how they are read from `pyproject.toml`."""
