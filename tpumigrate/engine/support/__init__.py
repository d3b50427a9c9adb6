"""Writes and renews `tpu_support`, the package that migrated code imports. Start at install.py."""
