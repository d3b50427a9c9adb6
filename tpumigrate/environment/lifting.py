"""Moves a requirement on another package to releases that work beside the target's TensorFlow."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from tpumigrate.environment.companions import Companion, tensorflow_requires
from tpumigrate.environment.dependency import Dependency, required
from tpumigrate.environment.releases import TF2_RELEASES
from tpumigrate.environment.targets import Platform
from tpumigrate.environment.versions import lies_within, overlap

# A nightly build is for the newest TensorFlow, and `sklearn` refuses to install.
# `pkg-resources` is on no index: Debian's `pip freeze` printed it for a part of setuptools.
_RENAMED = {
    "keras-nightly": "keras",
    "pkg-resources": "setuptools",
    "sklearn": "scikit-learn",
    "tb-nightly": "tensorboard",
    "tensorflow-tensorboard": "tensorboard",
    "tensorflow-text-nightly": "tensorflow-text",
    "tf-estimator-nightly": "tensorflow-estimator",
    "tf-hub-nightly": "tensorflow-hub",
    "tfa-nightly": "tensorflow-addons",
    "tfds-nightly": "tensorflow-datasets",
    "tfp-nightly": "tensorflow-probability",
}
# `pip freeze` pins what TensorFlow 1 brought with it. Either target needs at least these.
_OLDEST_BENEATH_TENSORFLOW = {
    "gast": "0.3.3",  # AutoGraph uses `gast.Constant`
    "grpcio": "1.49.1",  # the first with wheels for Python 3.11
    "wrapt": "1.14",  # earlier ones import `inspect.formatargspec`, which Python 3.11 lacks
    # TensorBoard 2.15, and what it requires.
    "tensorboard": "2.15",
    "google-auth": "1.6.3",
    "google-auth-oauthlib": "0.5",
    "markdown": "2.6.8",
    "requests": "2.21",
    "setuptools": "41",
    "tensorboard-data-server": "0.7",
    "werkzeug": "1.0.1",
}
# These do not tell pip which TensorFlow they are for, so they need an upper limit.
_BUILT_ON_TENSORFLOW = re.compile(r"tensorflow-(?!estimator).*|mesh-tensorflow|tensor2tensor")


class Need(NamedTuple):
    """What a package does not work without, though pip would not install it so."""

    dependency: Dependency
    needed_by: Dependency


def current_name(package: str) -> str:
    return _RENAMED.get(package, package)


def is_built_on_tensorflow(package: str) -> bool:
    return bool(_BUILT_ON_TENSORFLOW.fullmatch(package))


def needs_of(pins: Iterable[Dependency], platform: Platform) -> dict[str, Need]:
    """By package. The needs of a need count as those of the pin that leads to it."""
    needs: dict[str, Need] = {}
    waiting = [(current_name(pin.name), pin) for pin in pins]
    for name, pin in waiting:
        known = platform.companion(name)
        if known is None or known.oldest is None or not is_checked(name, platform):
            continue
        for need in map(required, [*known.needs, *(known.without_tensorflow or ())]):
            if earlier := needs.get(need.name):
                both = replace(need, versions=earlier.dependency.versions & need.versions)
                needs[need.name] = earlier._replace(dependency=both)
            else:
                needs[need.name] = Need(need, pin)
                waiting.append((need.name, pin))
    return needs


def is_checked(package: str, platform: Platform) -> bool:
    """Whether what the tables say about a package holds for this release of TensorFlow."""
    is_beneath = package in tensorflow_requires(platform.runtime)
    return platform.is_tested or not (is_beneath or is_built_on_tensorflow(package))


def lifted(pin: Dependency, platform: Platform, needs: Mapping[str, Need]) -> Dependency:
    """The requirement as it should be, which is `pin` itself if that will do."""
    name = current_name(pin.name)
    if pin.is_url or not is_checked(name, platform):
        return pin
    was_for_a_tpu = pin.is_no_deps and not platform.has_tpu_package
    versions = pin.versions if name == pin.name and not was_for_a_tpu else SpecifierSet()
    known = platform.companion(name)
    if name == "tf-keras":
        versions = _tf_keras(versions, platform)
    elif known and known.oldest:
        versions = _nearest(versions, known, platform)
    elif name in tensorflow_requires(platform.runtime):
        by_tensorflow = SpecifierSet(tensorflow_requires(platform.runtime)[name])
        versions = versions if overlap(versions, by_tensorflow) else by_tensorflow
    if oldest := _OLDEST_BENEATH_TENSORFLOW.get(name):
        recent = SpecifierSet(f">={oldest}")
        versions = versions if overlap(versions, recent) else recent
    if name in needs and not lies_within(versions, needed := needs[name].dependency.versions):
        both = versions & needed
        is_met = overlap(versions, needed) and not any(s.operator == "==" for s in needed)
        versions = both if is_met else needed
    if (name, versions) == (pin.name, pin.versions):
        return pin
    return replace(pin, name=name, versions=versions)


def _nearest(versions: SpecifierSet, known: Companion, platform: Platform) -> SpecifierSet:
    oldest, newest = known.oldest, known.newest
    if known.without_tensorflow is not None:
        return SpecifierSet(f"=={newest}")
    if not overlap(versions, SpecifierSet(f">={oldest}")):
        # The newest TensorBoard needs a newer protobuf than it states, and than TensorFlow does.
        is_open = (known.name, platform.runtime) == ("protobuf", "keras")
        return SpecifierSet(f"{'>=' if is_open else '=='}{oldest}")
    up_to_newest = SpecifierSet(f"<={newest}")
    if not is_built_on_tensorflow(known.name):
        by_tensorflow = SpecifierSet(tensorflow_requires(platform.runtime).get(known.name, ""))
        return versions if overlap(versions, by_tensorflow) else SpecifierSet(f"=={newest}")
    if lies_within(versions, up_to_newest):
        return versions
    if oldest == newest or not overlap(versions, up_to_newest):
        return SpecifierSet(f"=={newest}")
    admits_oldest = overlap(versions, SpecifierSet(f"=={oldest}"))
    return (SpecifierSet(f">={oldest}") if admits_oldest else versions) & up_to_newest


def _tf_keras(versions: SpecifierSet, platform: Platform) -> SpecifierSet:
    """It requires the TensorFlow of its own series, by which pip matches the two."""
    series = SpecifierSet(f"=={platform.series}.*")
    if platform.has_tpu_package:
        known = platform.companion("tf-keras")
        tested = SpecifierSet(f"=={known.newest}") if known and platform.is_tested else series
        return versions if lies_within(versions, series) else tested
    admitted = (platform.tensorflow.versions & platform.versions).filter(TF2_RELEASES)
    matching = (SpecifierSet(f"~={release.rpartition('.')[0]}.0") for release in admitted)
    return versions if any(overlap(versions, each) for each in matching) else SpecifierSet()
