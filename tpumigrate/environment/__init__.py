"""Dependency files, and the packages that each target needs."""
