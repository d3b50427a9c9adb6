"""What the support package is called in a user's project."""

PACKAGE = "tpu_support"
