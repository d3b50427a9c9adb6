"""The TensorFlow that a target runs on, for each kind of hardware."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tpumigrate.config.settings import Hardware, Target
from tpumigrate.environment.companions import Companion, Runtime, companion
from tpumigrate.environment.dependency import Dependency, required
from tpumigrate.environment.releases import (
    PYTHONS,
    TENSORFLOW_VERSIONS,
    TESTED_RELEASE,
    TESTED_TPU_RELEASE,
    TF2_RELEASES,
    TPU_PACKAGE,
    TPU_VERSIONS,
)

_CUDA = frozenset(["and-cuda"])
# What only some files need comes last, where a later run would add it too.
_PACKAGE_OF = {"tf_keras": "tf-keras", "tensorboard": "tensorboard", "tf_slim": "tf-slim>=1.1.0"}


@dataclass(frozen=True)
class Platform:
    """A TensorFlow to install: the target's, or a project's own choice that suits the target."""

    target: Target
    hardware: Hardware | None = None
    own_pin: Dependency | None = None
    uses_hub_modules: bool = False
    """The code needs `hub.Module`, which only the estimator target's tensorflow-hub has."""

    @property
    def versions(self) -> str:
        return TENSORFLOW_VERSIONS[self.target]

    @property
    def pythons(self) -> SpecifierSet:
        return SpecifierSet(PYTHONS[self.target])

    @property
    def has_tpu_package(self) -> bool:
        return self.target == "keras" and self.hardware == "tpu"

    @cached_property
    def tensorflow(self) -> Dependency:
        pin = self.own_pin or required("tensorflow<2")
        return replace(self.replacement(pin) or pin, marker=None)

    @cached_property
    def series(self) -> str:
        """Such as `2.19`: of the newest release that pip could choose."""
        usable = TPU_VERSIONS if self.has_tpu_package else self.versions
        return _series(list((self.tensorflow.versions & usable).filter(TF2_RELEASES))[-1])

    @property
    def runtime(self) -> Runtime:
        return "keras-tpu" if self.has_tpu_package else self.target

    @property
    def is_tested(self) -> bool:
        """Whether this is the release beside which the companion packages were checked."""
        tested = TESTED_TPU_RELEASE if self.has_tpu_package else TESTED_RELEASE[self.target]
        return self.series == _series(tested)

    def companion(self, package: str) -> Companion | None:
        is_old_hub = self.uses_hub_modules and package == "tensorflow-hub"
        known = companion(canonicalize_name(package), "estimator" if is_old_hub else self.runtime)
        if known and (is_old_hub or not self.has_tpu_package):
            return known._replace(without_tensorflow=None)
        return known

    def is_no_deps(self, package: str) -> bool:
        """Whether pip would overwrite the TPU's TensorFlow in order to install it."""
        if not self.has_tpu_package:
            return False
        known = self.companion(package)
        return package == "tf-keras" or bool(known and known.without_tensorflow is not None)

    def replacement(self, pin: Dependency) -> Dependency | None:
        """What a requirement on TensorFlow must become, or None if it can stay."""
        suits = self.suits(pin)
        if self.has_tpu_package:
            return None if suits else required(f"{TPU_PACKAGE}=={TESTED_TPU_RELEASE}")
        extras = {"cpu": pin.extras - _CUDA, "gpu": pin.extras | _CUDA}.get(
            self.hardware or "", pin.extras
        )
        # `tensorflow` has included GPU support since 2.1, and `tensorflow-gpu` no longer installs.
        is_cpu_build = pin.name == "tensorflow-cpu" and self.hardware != "gpu"
        name = pin.name if is_cpu_build else "tensorflow"
        versions = pin.versions if suits else SpecifierSet(self.versions)
        if suits and (name, extras) == (pin.name, pin.extras):
            return None
        return Dependency(name, versions, pin.line, extras)

    def suits(self, pin: Dependency) -> bool:
        """Whether the release that pip would choose runs the migrated code."""
        if self.has_tpu_package:
            usable = (pin.versions & TPU_VERSIONS).filter(TF2_RELEASES)
            return pin.name == TPU_PACKAGE and any(usable)
        if pin.written_for == "tf1" or pin.name not in ("tensorflow", "tensorflow-cpu"):
            return False
        if pin.place is None and not pin.versions:  # a URL, or a line that pip rejects
            return False
        if self.target == "keras" and pin.versions.contains(TESTED_RELEASE["keras"]):
            return True
        admitted = list(pin.versions.filter(TF2_RELEASES))
        return bool(admitted) and admitted[-1] in SpecifierSet(self.versions)


def platform_for(
    target: Target,
    hardware: Hardware | None,
    dependencies: Iterable[Dependency],
    uses_hub_modules: bool = False,
) -> Platform:
    """Without `hardware`, a project that requires the TPU's TensorFlow is taken to be for one."""
    pins = [each for each in dependencies if each.is_tensorflow]
    if hardware is None and any(pin.name == TPU_PACKAGE for pin in pins):
        hardware = "tpu"
    platform = Platform(target, hardware, uses_hub_modules=uses_hub_modules)
    return replace(platform, own_pin=next(filter(platform.suits, pins), None))


def _series(release: str) -> str:
    return release.rpartition(".")[0]


def tensorflow_for(target: Target) -> str:
    return f"tensorflow{TENSORFLOW_VERSIONS[target]}"


def packages_for(imported: Iterable[str], target: Target) -> list[str]:
    """What to install beside TensorFlow, given the top-level modules that the result imports."""
    # From 2.16 on, TensorFlow brings neither the Keras that `tf.layers` needs nor TensorBoard.
    names = (
        {*imported, "tf_keras", "tensorboard"} if target == "keras" else {*imported} & {"tf_slim"}
    )
    return [package for name, package in _PACKAGE_OF.items() if name in names]
