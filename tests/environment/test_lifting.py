"""What becomes of a pin on a package other than TensorFlow."""

from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tpumigrate.environment.companions import companion
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.targets import platform_for
from tpumigrate.environment.upgrade import upgrade_file
from tpumigrate.environment.versions import lies_within, overlap


def upgrade(*lines, target="estimator", hardware=None, tensorflow="tensorflow<2"):
    """The lines after TensorFlow's, and their statuses. A second run must change nothing."""
    file = DependencyFile(Path("requirements.txt"), "\n".join([tensorflow, *lines, ""]))
    platform = platform_for(target, hardware, file.dependencies)
    text, messages = upgrade_file(file, platform, ())
    assert upgrade_file(file.with_content(text.encode()), platform, ())[0] == text
    return text.splitlines()[1:], [message.status for message in messages if message.line > 1]


@pytest.mark.parametrize(
    ("first", "second", "meet", "is_within"),
    [
        ("==1.2", ">=1,<2", True, True),
        ("==1.2.*", ">1.2.5", True, False),
        (">1,<1.1", "<2", True, True),
        ("==1.15.0rc0", ">=2", False, False),
        ("<2", ">=2", False, False),
        ("~=1.4", "<2", True, True),
        ("", "<82", True, False),
        ("===old", "", False, False),
    ],
)
def test_comparing_specifiers(first, second, meet, is_within):
    first, second = SpecifierSet(first), SpecifierSet(second)
    assert (overlap(first, second), lies_within(first, second)) == (meet, is_within)


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize("pin", ["numpy==1.16.4", "scipy~=1.2.0", "gin_config==0.1"])
def test_an_old_pin_moves_to_the_oldest_release_that_works(pin, target):
    (line, *_), (status, *_) = upgrade(pin, target=target)
    name, version = line.split("==")
    assert pin.replace("_", "-").startswith(name)
    assert (version, status) == (companion(name, target).oldest, "fixed")


def test_protobuf_may_follow_tensorboard_on_keras():
    assert upgrade("protobuf<3.9")[0] == ["protobuf==3.20.3"]
    assert upgrade("protobuf<3.9", target="keras")[0] == ["protobuf>=6.31.1"]


@pytest.mark.parametrize("pin", ["numpy", "numpy>=1.13", "numpy==1.24.3", "scipy==99", "tqdm>4"])
def test_a_pin_that_works_stays(pin):
    assert upgrade(pin) == ([pin], [])


def test_a_pin_that_is_too_new_for_tensorflow_moves_down():
    assert upgrade("numpy==2.1.3") == (["numpy==1.26.4"], ["fixed"])


def test_a_pin_that_only_tensorflow_constrains_takes_its_range():
    assert upgrade("ml_dtypes==0.1.0") == (["ml-dtypes~=0.3.1"], ["fixed"])


@pytest.mark.parametrize("target", ["estimator", "keras"])
def test_what_was_frozen_beneath_tensorflow_1_is_lifted(target):
    frozen = ["wrapt==1.11.2", "gast==0.2.2", "Werkzeug==0.16.0", "pkg-resources==0.0.0"]
    lines, _ = upgrade(*frozen, "Markdown==3.1.1", target=target)
    assert lines == [
        "wrapt>=1.14",
        "gast>=0.3.3",
        "werkzeug>=1.0.1",
        "setuptools",
        "Markdown==3.1.1",
    ]


@pytest.mark.parametrize("pin", ["tensorflow_hub>=0.2", "tensorflow-hub", "tf-hub-nightly==0.1"])
def test_a_package_built_on_tensorflow_is_limited_and_gets_what_it_needs(pin):
    lines, _ = upgrade(pin)
    assert lines[0] == "tensorflow-hub==0.15.0"
    assert "setuptools<82" in lines


def test_a_need_overrules_the_projects_own_pin():
    lines, _ = upgrade("tensorflow-datasets==3.1.0", "tensorflow-metadata==0.21.0")
    [metadata] = [line for line in lines if line.startswith("tensorflow-metadata")]
    assert "1.14.0" in SpecifierSet(metadata.removeprefix("tensorflow-metadata"))


@pytest.mark.parametrize("versions", ["==1.0", "~=3.8.3", ">=1,<2", "<=1.5"])
def test_an_upper_limit_outside_the_table_is_noted(versions):
    assert upgrade(f"private-thing{versions}") == ([f"private-thing{versions}"], ["note"])


@pytest.mark.parametrize("pin", ["private-thing", "private-thing>=1.0,!=1.2", "wrapt>=1.14,<1.15"])
def test_an_open_range_or_one_that_suits_tensorflow_is_not_noted(pin):
    assert upgrade(pin) == ([pin], [])


def test_a_package_that_cannot_work_is_reported():
    assert upgrade("tensor2tensor", target="keras") == (["tensor2tensor"], ["manual"])


def test_a_pin_for_another_python_stays():
    pin = 'numpy==1.16; python_version < "3"'
    assert upgrade(pin) == ([pin], [])


def test_beside_an_untested_tensorflow_its_own_companions_are_only_noted():
    lines = ["protobuf==4.25.3", "tensorflow-text==2.17.0", "tf-keras==2.17.0"]
    result = upgrade(*lines, target="keras", tensorflow="tensorflow==2.17.1")
    assert result == (lines, ["note", "note"])


def test_on_a_tpu_nothing_may_bring_the_other_tensorflow():
    comment = "# On a TPU: pip install --no-deps tf-keras==2.19.0"
    assert upgrade("tf_keras", target="keras", hardware="tpu")[0][0] == comment
    assert upgrade("tf_keras", target="keras", tensorflow="tensorflow-tpu==2.19.1")[0][0] == comment
    assert upgrade(comment, target="keras", hardware="cpu")[0] == ["tf-keras"]
