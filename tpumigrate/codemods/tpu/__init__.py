"""Faults that pass on a CPU and show only on a TPU. `analysis/placement` says what runs where."""
