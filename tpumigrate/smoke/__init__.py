"""The smoke run: checks that migrated code runs, builds for a TPU, and keeps its numbers."""
