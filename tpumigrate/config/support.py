"""What the support package is called in a user's project."""

PACKAGE = "tpu_support"
FALLBACK_PACKAGE = "tpumigrate_support"
"""Used in a project that has a `tpu_support` of its own."""
PACKAGE_NAMES = (PACKAGE, FALLBACK_PACKAGE)
TRAINER = f"{PACKAGE}.training"
"""The part that replaces Estimator on the keras target."""
