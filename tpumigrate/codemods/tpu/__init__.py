"""Faults that pass on a CPU and show only on a TPU. `surveys/placement` says what runs where."""
