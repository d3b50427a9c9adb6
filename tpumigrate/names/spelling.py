"""The several ways to write one TensorFlow name."""

import re
from functools import cache

_ROOTS = {"tensorflow", "tensorflow_estimator", "tensorflow_core"}
_COMPAT = re.compile(r"^tensorflow(\.compat\.v[12]\b)+")

V1 = "tensorflow.compat.v1"


def is_tensorflow(name: str) -> bool:
    return name.partition(".")[0] in _ROOTS


def is_within(name: str, prefix: str) -> bool:
    return name == prefix or name.startswith(prefix + ".")


@cache
def without_compat(name: str) -> str:
    return _COMPAT.sub("tensorflow", name)


def compat_version(name: str) -> str | None:
    """`v1` or `v2` where the name spells out which API it means."""
    match = _COMPAT.match(name)
    return match[0][-2:] if match else None


def short(name: str) -> str:
    """The name as people write it: `tf.contrib.slim`."""
    return "tf" + name.removeprefix("tensorflow") if is_within(name, "tensorflow") else name


def support_name(name: str) -> str | None:
    """`tpu_support.hparams` for `bert.tpu_support.hparams`; None outside the support package."""
    _, found, inside = f".{name}".partition(".tpu_support.")
    return f"tpu_support.{inside}" if found else None


def shim_for(module: str) -> str:
    """Where in `tpu_support` the generated stand-in for a whole TensorFlow module lives."""
    package = "contrib" if is_within(module, "tensorflow.contrib") else "moved"
    inside = module.removeprefix("tensorflow.").removeprefix("contrib.")
    return f"{package}.{inside.replace('.', '__')}"


def behind_shim(name: str) -> str | None:
    """The TensorFlow name that a name in `tpu_support` stands in for, if it is a shim's."""
    package, _, inside = name.partition(".")
    if package not in ("contrib", "moved") or not inside:
        return None
    shim, dot, member = inside.partition(".")
    original = shim.replace("__", ".") + dot + member
    if package == "contrib":
        return f"tensorflow.contrib.{original}"
    return original if is_tensorflow(original) else f"tensorflow.{original}"
