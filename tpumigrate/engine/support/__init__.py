"""Choosing and generating the `tpu_support` files that a migration adds."""
