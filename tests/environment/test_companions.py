"""The table of companion packages: what it answers, and that its rows agree with each other."""

import json
from pathlib import Path
from typing import get_args

import pytest
import tomli
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from tpumigrate.environment.companions import (
    Runtime,
    companion,
    package_of,
    providers_of,
    tensorflow_requires,
)
from tpumigrate.environment.targets import Platform

ROOT = Path(__file__).parents[2]
TABLE = json.loads((ROOT / "tpumigrate/data/companions.json").read_bytes())
RUNTIMES = get_args(Runtime)


def rows(runtime):
    return [companion(name, runtime) for name in TABLE["packages"]]


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("PIL.Image", "pillow"),
        ("sklearn.metrics", "scikit-learn"),
        ("cv2", "opencv-python-headless"),
        ("gin.tf.external_configurables", "gin-config"),
        ("google.protobuf.text_format", "protobuf"),
        ("google.cloud.storage", "google-cloud-storage"),
        ("google", None),
        ("google.cloud", None),
        ("pil", None),
        ("modeling", None),
        ("", None),
    ],
)
def test_a_module_is_mapped_only_if_it_was_reviewed(module, package):
    assert package_of(module) == package


def test_a_module_may_have_several_providers():
    assert providers_of("tensorflow_datasets.public_api") == {"tensorflow-datasets", "tfds-nightly"}
    assert "opencv-python" in providers_of("cv2")
    assert providers_of("modeling") == frozenset()


def test_a_package_is_found_under_any_spelling():
    assert Platform("keras").companion("TF_Slim").name == "tf-slim"
    assert companion("modeling", "keras") is None


def test_hub_keeps_its_module_class_on_the_estimator_target():
    hub = companion("tensorflow-hub", "estimator")
    assert (hub.oldest, hub.newest, hub.needs) == ("0.15.0", "0.15.0", ("setuptools<82",))


def test_numpy_has_a_higher_floor_than_tensorflow_declares():
    assert "1.26.4" in SpecifierSet(tensorflow_requires("keras")["numpy"])
    assert companion("numpy", "keras").oldest == "2.0.0"


def test_gin_works_on_keras_without_its_tensorflow_part():
    gin = companion("gin-config", "keras")
    assert (gin.oldest, gin.failing_modules) == ("0.5.0", ("gin.tf",))
    assert companion("gin-config", "estimator").failing_modules == ()


@pytest.mark.parametrize("name", ["mesh-tensorflow", "tensorflow-addons", "tensorflow-gan"])
def test_what_ended_with_tensorflow_2_15_works_on_estimator_alone(name):
    assert [runtime for runtime in RUNTIMES if companion(name, runtime).oldest] == ["estimator"]


def test_only_what_requires_tensorflow_is_installed_without_dependencies():
    assert companion("tensorflow-hub", "keras-tpu").without_tensorflow == (
        "numpy>=1.12.0",
        "protobuf>=3.19.6",
    )
    assert companion("tf-slim", "keras-tpu").without_tensorflow is None


def test_the_rest_of_such_a_package_does_not_replace_tensorflow_tpu():
    replacing = {row.name for row in rows("keras-tpu") if row.without_tensorflow is not None}
    for row in rows("keras-tpu"):
        for text in (*row.needs, *(row.without_tensorflow or ())):
            assert canonicalize_name(Requirement(text).name) not in {"tensorflow", *replacing}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_whatever_fails_is_explained(runtime):
    failing = [row for row in rows(runtime) if row.oldest is None or row.failing_modules]
    assert failing
    assert [row.name for row in failing if not row.problem] == []


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_tensorflow_admits_both_ends_of_each_range(runtime):
    for row in filter(lambda row: row.oldest, rows(runtime)):
        admitted = SpecifierSet(tensorflow_requires(runtime).get(row.name, ""))
        assert Version(row.oldest) <= Version(row.newest)
        assert row.oldest in admitted and row.newest in admitted


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_need_admits_a_working_release(runtime):
    for need in {Requirement(text) for row in rows(runtime) for text in row.needs}:
        if needed := companion(need.name, runtime):
            assert list(need.specifier.filter([needed.oldest, needed.newest])), need


def test_the_table_was_written_from_the_present_list():
    listed = tomli.loads((ROOT / "scripts/companions/packages.toml").read_text())
    used = {name for name, entry in listed.items() if {"use", "like"} & entry.keys()}
    modules = {module for entry in listed.values() for module in entry.get("modules", ())}
    assert (used, modules) == (set(TABLE["packages"]), set(TABLE["modules"]))
