"""The ways of writing a requirement, and what becomes of each."""

from pathlib import Path

import pytest

from tpumigrate.config.pin import Pin
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.magics import upgrade_magic
from tpumigrate.environment.pins import pins_by_folder
from tpumigrate.environment.targets import Platform, platform_for
from tpumigrate.environment.upgrade import upgrade_file

NEW = "tensorflow==2.15.*"
WHEEL = "https://example.invalid/tensorflow-1.15.0-cp37-cp37m-linux_x86_64.whl"


def upgrade(text, name="requirements.txt", target="estimator", packages=(), hardware=None):
    """The new text, and each message's line and status."""
    file = DependencyFile(Path(name), text)
    platform = platform_for(target, hardware, file.dependencies)
    new, messages = upgrade_file(file, platform, packages)
    assert upgrade_file(file.with_content(new.encode()), platform, packages)[0] == new
    return new, sorted((message.line, message.status) for message in messages)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tensorflow (>=1.13, <2)", NEW),
        ("tensorflow===1.15.0", NEW),
        ("tensorflow==1.15.0-rc1", NEW),
        ("tensorflow==2.15.0rc1", NEW),
        ("tensorflow>=1.13.*", NEW),
        ("tensorflow~=1.15.0,!=1.15.1", NEW),
        ("  TensorFlow_GPU\t# why", f"  {NEW}\t# why"),
        ("tensorflow [and-cuda] <2 ; os_name=='a'", "tensorflow[and-cuda]==2.15.* ; os_name=='a'"),
        ("tensorflow>=1.13,\\\n    <2  # why", f"{NEW}  # why"),
        ("tensorflow<2 \\\r\n  ; os_name=='a'", f"{NEW} \\\r\n  ; os_name=='a'"),
    ],
)
def test_a_requirement_is_rewritten_and_the_rest_of_its_line_is_kept(before, after):
    assert upgrade(f"# a \\\n{before}\nsix\n") == (f"# a \\\n{after}\nsix\n", [(2, "fixed")])


@pytest.mark.parametrize(
    "line",
    [
        "tensorflow @ https://example.invalid/tensorflow.zip ; os_name == 'posix'",
        f"tensorflow @ {WHEEL}",
        f"{WHEEL}#sha256=00",
        "tensorflow_gpu-1.15.0-cp37-cp37m-linux_x86_64.whl",
        "-e git+https://example.invalid/tensorflow.git@r1.15#egg=tensorflow",
        "tensorflow=1.15.0=py37_0",
        "tensorflow==${VERSION}",
    ],
)
def test_what_does_not_come_from_the_index_is_reported_and_kept(line):
    assert upgrade(f"six\n{line}\n") == (f"six\n{line}\n", [(2, "manual")])


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("tensorflow===2.15.1", "estimator"),
        ("tensorflow (>=2.4, <2.16)", "estimator"),
        (WHEEL.replace("1.15.0", "2.15.1"), "estimator"),
        ("tensorflow==2.16.2", "keras"),
        ("tensorflow!=2.0.0", "keras"),
        ("--find-links tensorflow==1.15", "estimator"),
        ("six  # tensorflow==1.15", "estimator"),
    ],
)
def test_what_fits_the_target_is_left_alone(line, target):
    assert upgrade(line, target=target) == (line, [])


def test_several_pins_are_each_rewritten():
    before = "tensorflow<2; os_name=='a'\ntensorflow-cpu==1.15; os_name!='a'\n"
    after = f"{NEW}; os_name=='a'\ntensorflow-cpu==2.15.*; os_name!='a'\n"
    assert upgrade(before) == (after, [(1, "fixed"), (2, "fixed")])


def test_a_locked_file_must_be_locked_again():
    locked = "six==1.16.0 \\\n  --hash=sha256:00\n{} \\\n  --hash=sha256:11\n".format
    assert upgrade(locked("tensorflow==1.15")) == (locked(NEW), [(3, "fixed"), (3, "manual")])
    assert upgrade(locked(NEW)) == (locked(NEW), [(3, "manual")])
    relocked = locked("tensorflow==2.15.1")
    added = relocked + "tf-slim\n"
    assert upgrade(relocked, packages=["tf-slim"]) == (added, [(4, "fixed"), (4, "manual")])
    assert upgrade("tensorflow<2  # no --hash")[1] == [(1, "fixed")]


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "tf-slim\n"), ("six\r\n", "six\r\ntf-slim\r\n"), ("six \\", "six \\\n\ntf-slim\n")],
)
def test_an_added_package_gets_a_line_of_its_own(before, after):
    assert upgrade(before, packages=["tf-slim"]) == (after, [(1, "fixed")])


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("setup.py", "REQUIRED = 'six tensorflow=={}.1'.split()"),
        ("setup.py", "'tensorflow=={}.1; os_name == \"posix\"',"),
        ("setup.cfg", "install_requires=tensorflow[and-cuda]=={}.1"),
        ("setup.cfg", "    tensorflow ~= {}.0; os_name == 'posix'"),
        ("pyproject.toml", 'tensorflow = "~{}"'),
        ("Pipfile", '"tensorflow" = {{ extras = ["a"], version = "=={}.1" }}'),
        ("environment.yml", "  - conda-forge::tensorflow={}=py37_0"),
        ("environment.yml", "  - tensorflow {}.*"),
        ("environment.yml", "dependencies: [six, tensorflow={}]"),
        ("environment.yml", "    - tensorflow=={}.1  # from pip"),
    ],
)
def test_other_files_are_reported_only_if_their_pin_is_outdated(name, line):
    old, new = (f"\n{line.format(version, version)}\n" for version in ("1.15", "2.15"))
    assert upgrade(old, name) == (old, [(2, "manual")])
    assert upgrade(new, name) == (new, [])
    assert pins_by_folder([DependencyFile(Path(name), new)]) == {Path(): Pin("tf2", True)}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "setup.py",
            "setup(keywords=['tensorflow'], install_requires=['six', u'tensorflow (>=1.13, <2)'])",
            f"setup(keywords=['tensorflow'], install_requires=['six', 'tf-slim', u'{NEW}'])",
        ),
        (
            "setup.py",
            "REQUIRED = [\r\n\t\"tf-nightly; os_name=='a'\",  # why\r\n]",
            f'REQUIRED = [\r\n\t"tf-slim",\r\n\t"{NEW}; os_name==\'a\'",  # why\r\n]',
        ),
        (
            "setup.py",
            "setup(extras_require={'a': ['tensorflow<2'], 'b': ['tf-slim', 'tensorflow-gpu']})",
            f"setup(extras_require={{'a': ['tf-slim', '{NEW}'], 'b': ['tf-slim', '{NEW}']}})",
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["tensorflow===1.15.1"]',
            f'[project]\ndependencies = ["tf-slim", "{NEW}"]',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython = "^3.6"\ntensorflow = "^1.15"  # why',
            '[tool.poetry.dependencies]\npython = "^3.6"\ntf-slim = "*"\n'
            'tensorflow = "==2.15.*"  # why',
        ),
        (
            "Pipfile",
            '[packages]\n"tensorflow-gpu" = "*"',
            '[packages]\ntf-slim = "*"\ntensorflow = "==2.15.*"',
        ),
    ],
)
def test_a_plain_string_is_edited_in_its_own_syntax(name, before, after):
    new, messages = upgrade(before, name, packages=["tf-slim"])
    assert (new, {status for _, status in messages}) == (after, {"fixed"})


@pytest.mark.parametrize(
    ("versions", "is_a_target"),
    [("==2.3.0rc0", False), (">=2.3", False), ("==2.15.0rc1", True), (">=2.16,<2.23", True)],
)
def test_a_pin_is_older_than_the_targets_even_if_it_is_a_pre_release(versions, is_a_target):
    file = DependencyFile(Path("requirements.txt"), f"tensorflow{versions}")
    assert pins_by_folder([file]) == {Path(): Pin("tf2", is_a_target)}


@pytest.mark.parametrize("other", ["tensorflow", "tensorflow-gpu"])
def test_a_table_never_gets_one_key_twice(other):
    new, messages = upgrade(f'[packages]\n{other} = "<2"\ntf-nightly = "*"\n', "Pipfile")
    assert new == '[packages]\ntensorflow = "==2.15.*"\ntf-nightly = "*"\n'
    assert messages == [(2, "fixed"), (3, "manual")]


def test_another_tools_settings_are_not_edited():
    text = '[tool.isort]\nextra_standard_library = ["sklearn"]\n'
    assert upgrade(text, "pyproject.toml") == (text, [])


def test_a_string_in_a_call_is_edited_only_where_it_joins_a_list():
    text = "print('tensorflow>=1.12')\npackages.append('{}')\n".format
    assert upgrade(text("tensorflow<2"), "setup.py")[0] == text(NEW)


def test_strings_that_python_joins_are_not_edited():
    text = "install_requires=[\n'tensorflow==1.15'\n'six',\n]"
    assert upgrade(text, "setup.py") == (text, [(2, "manual")])


@pytest.mark.parametrize(
    ("before", "target", "hardware", "after"),
    [
        ("tensorflow-cpu==1.15", "estimator", "gpu", "tensorflow[and-cuda]==2.15.*"),
        ("tensorflow==2.15.1", "estimator", "gpu", "tensorflow[and-cuda]==2.15.1"),
        ("tensorflow[and-cuda]==2.15.1", "estimator", "cpu", "tensorflow==2.15.1"),
        ("tensorflow<2", "estimator", "tpu", NEW),
        ("tensorflow==2.22.0", "keras", "tpu", "tensorflow-tpu==2.19.1"),
        ("tensorflow-tpu==2.18.0", "keras", None, "tensorflow-tpu==2.18.0"),
        ("tensorflow-tpu==2.19.0rc0", "keras", None, "tensorflow-tpu==2.19.1"),
        ("tensorflow-tpu==2.19.1", "keras", "cpu", "tensorflow>=2.16,<2.23"),
    ],
)
def test_the_pin_follows_the_hardware(before, target, hardware, after):
    assert upgrade(before, target=target, hardware=hardware)[0] == after


def test_the_tpu_package_is_not_replaced_in_silence_for_estimator():
    assert upgrade("tensorflow-tpu==2.19.1") == ("tensorflow-tpu==2.19.1", [(1, "manual")])


def test_a_constraints_file_gets_no_extra_and_no_new_package():
    new = upgrade("tensorflow<2\n", "constraints.txt", packages=["tf-slim"], hardware="gpu")
    assert new == (f"{NEW}\n", [(1, "fixed")])


def test_an_old_python_is_reported():
    assert upgrade("python_requires='>=3.5, <3.8',", "setup.py")[1] == [(1, "manual")]
    assert upgrade('requires-python = ">=3.6"', "pyproject.toml")[1] == []
    assert upgrade("dependencies:\n- python=3.6\n", "environment.yml")[1] == [(2, "manual")]
    assert upgrade("tensorflow<2; python_version<'3.8'")[1] == [(1, "fixed"), (1, "manual")]


def test_an_e_mail_address_is_not_a_requirement():
    assert upgrade("author_email='tensorflow@example.invalid',", "setup.py")[1] == []
    assert upgrade("'tensorflow@https://example.invalid',", "setup.py")[1] == [(1, "manual")]


@pytest.mark.parametrize(
    ("before", "after", "statuses"),
    [
        ("!pip -q install 'tensorflow>=1.13,<2' six", f'!pip -q install "{NEW}" six', ["fixed"]),
        ('%pip install tensorflow=="1.15.0rc1"; ls', f'%pip install "{NEW}"; ls', ["fixed"]),
        ("!pip install my-tensorflow==1.0 tensorflow==2.15.1 numpy", None, []),
        (
            "!pip install tensorflow_hub",
            '!pip install "tensorflow-hub==0.15.0" "setuptools<82"',
            ["fixed"],
        ),
        (
            "!pip install 'setuptools<82' tensorflow_hub",
            "!pip install 'setuptools<82' \"tensorflow-hub==0.15.0\"",
            ["fixed"],
        ),
        (f"!pip install {WHEEL}", None, ["manual"]),
        ('!sh -c "pip install tensorflow==1.15"', None, ["manual"]),
    ],
)
def test_pip_in_a_notebook(before, after, statuses):
    new, messages = upgrade_magic(before, 1, Platform("estimator"), [])
    assert (new, [message.status for message in messages]) == (after or before, statuses)


@pytest.mark.parametrize(
    "magic",
    [
        "!pip uninstall -y tensorboard && pip install {0}",
        "!pip install {0} || pip install --user {0}",
        "!pip install {0}  # for tensorboard",
        "%%bash\npip install {0}\ntensorboard --logdir logs &",
    ],
)
def test_a_package_is_added_though_another_command_names_it(magic):
    new, _ = upgrade_magic(magic.format("tensorflow==1.15"), 1, Platform("keras"), ["tensorboard"])
    assert new == magic.format('"tensorflow>=2.16,<2.23" "tensorboard"')


def test_a_package_on_a_continued_line_is_not_added_again():
    magic = "!pip install tensorflow==1.15 \\\n  tensorboard"
    assert upgrade_magic(magic, 1, Platform("keras"), ["tensorboard"])[0].count("tensorboard") == 1


def test_a_range_that_only_a_build_needs_is_not_noted():
    text = (
        '[build-system]\nrequires = ["poetry-core>=1,<2"]\n'
        '[tool.poetry.dependencies]\nprivate-thing = "^1.2"\n'
    )
    assert upgrade(text, "pyproject.toml")[1] == [(4, "note")]
