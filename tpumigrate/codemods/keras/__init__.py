"""Rules for `--target keras`. Plain renames are in `data/estimator.json`."""
