"""Converts between the spellings of a dotted name: `tf.`, `compat.v1`, and the support package."""

import re
from functools import cache

from tpumigrate.config.support import FALLBACK_PACKAGE, PACKAGE, PACKAGE_NAMES

_ROOTS = {"tensorflow", "tensorflow_estimator", "tensorflow_core"}
_COMPAT = re.compile(r"^tensorflow(\.compat\.v[12]\b)+")
_SUPPORT = re.compile(rf"(?:.*\.)?(?:{'|'.join(PACKAGE_NAMES)})\.(.*)")

V1 = "tensorflow.compat.v1"
SHIM_PACKAGES = ("contrib", "moved")
"""The subpackages of the support package that hold shims."""


@cache
def is_tensorflow(name: str) -> bool:
    return name.partition(".")[0] in _ROOTS


def is_within(name: str, prefix: str) -> bool:
    return name == prefix or name.startswith(prefix + ".")


def is_from_the_top(to: str) -> bool:
    """Whether it is written as `tf.a.b`, from `compat.v1` (`tf:`) or the v2 API (`tensorflow:`)."""
    return to.startswith("tf:") or (to.startswith("tensorflow:") and "." in to)


@cache
def without_compat(name: str) -> str:
    return _COMPAT.sub("tensorflow", name)


@cache
def compat_version(name: str) -> str | None:
    """`v1` for a name under `tensorflow.compat.v1`, `v2` likewise, and None for any other."""
    match = _COMPAT.match(name)
    return match[0][-2:] if match else None


def short(name: str) -> str:
    """The name as people write it: `tf.contrib.slim`."""
    return "tf" + name.removeprefix("tensorflow") if is_within(name, "tensorflow") else name


@cache
def support_name(name: str) -> str | None:
    """The canonical form of a name in the support package, or None for any other name.

    `bert.tpu_support.hparams` and `..tpumigrate_support.hparams` are both `tpu_support.hparams`.
    """
    # The pattern is slow to fail.
    match = _SUPPORT.match(name) if PACKAGE in name or FALLBACK_PACKAGE in name else None
    return f"{PACKAGE}.{match[1]}" if match else None


def shim_for(module: str) -> str:
    """The support module that imitates a TensorFlow 1 module: `contrib.rnn`, for example."""
    package = "contrib" if is_within(module, "tensorflow.contrib") else "moved"
    inside = module.removeprefix("tensorflow.").removeprefix("contrib.")
    return f"{package}.{inside.replace('.', '__')}"


def behind_shim(name: str) -> str | None:
    """Reverses `shim_for`, for a shim or a name in one. None for any other name."""
    package, _, inside = name.partition(".")
    if package not in SHIM_PACKAGES or not inside:
        return None
    shim, dot, member = inside.partition(".")
    original = shim.replace("__", ".") + dot + member
    if package == "contrib":
        return f"tensorflow.contrib.{original}"
    return original if is_tensorflow(original) else f"tensorflow.{original}"
