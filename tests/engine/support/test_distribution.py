"""If `pip install` would leave out support code that it needs, a finding says so."""

import pytest

from tests.engine.support.projects import (
    FIND_PACKAGES,
    SCRIPT,
    SETUP,
    USE,
    copies,
    migrate,
    migrated,
    reported,
)

ADD = "manual: Add `pkg.tpu_support` to the packages"
CHECK = "note: The packages are computed. Check that they include `pkg.tpu_support`"
IMPORT_INSTEAD = (
    "bin/run.py manual: pip installs this script without the `tpu_support` beside it. "
    "Import from `pkg.tpu_support` instead."
)


@pytest.mark.parametrize(
    ("before", "packages", "finding"),
    [
        ("NAMES = ['pkg']", "NAMES", ADD),
        ("NAMES: list = ['pkg']", "NAMES", ADD),
        ("NAMES = ['pkg']", "find_packages(include=NAMES)", ADD),
        ("NAMES = ['pkg', 'pkg.tpu_support']", "NAMES", None),
        ("NAMES = find_packages()", "NAMES", None),
        ("NAMES = ['pkg']\nNAMES += more()", "NAMES", CHECK),
        ("NAMES = ['pkg']\nNAMES.extend(more())", "NAMES", CHECK),
        ("", "'pkg'.split()", CHECK),
        ("", "find_packages(include=names())", CHECK),
    ],
)
def test_packages_that_are_not_a_literal(tmp_path, before, packages, finding):
    files = {"setup.py": f"{before}\n{SETUP.format(packages)}", "pkg/__init__.py": USE}
    findings = reported(migrated(tmp_path, files), tmp_path)
    assert findings.startswith(f"setup.py {finding}") if finding else findings == ""


def test_settings_that_are_passed_as_a_dictionary(tmp_path):
    files = {"setup.py": "setup(**settings)", "pkg/__init__.py": USE}
    assert CHECK in reported(migrated(tmp_path, files), tmp_path)


@pytest.mark.parametrize(
    ("file", "text", "folder"),
    [
        ("setup.cfg", "[options]\npackages = pkg", "pkg"),
        ("pyproject.toml", "[project]\n[tool.setuptools]\npackages = ['pkg']", "pkg"),
        ("setup.py", SETUP.format("['pkg'], package_dir={'pkg': 'lib'}"), "lib"),
        ("setup.py", SETUP.format("['pkg'], package_dir={'pkg': 'python/lib'}"), "python/lib"),
        ("setup.py", SETUP.format("['pkg'], package_dir={'': 'lib'}"), "lib/pkg"),
        ("setup.cfg", "[options]\npackages = pkg\npackage_dir =\n  pkg = lib", "lib"),
        ("setup.cfg", "[options]\npackages = pkg\npackage_dir =\n  = lib", "lib/pkg"),
        (
            "pyproject.toml",
            "[project]\n[tool.setuptools]\npackages = ['pkg']\npackage-dir = {pkg = 'lib'}",
            "lib",
        ),
    ],
)
def test_a_listed_package_is_found_in_its_folder(tmp_path, file, text, folder):
    files = {file: text, f"{folder}/__init__.py": USE, "src/op.cc": "", "src/build.py": ""}
    assert f"{file} {ADD}" in reported(migrated(tmp_path, files), tmp_path)
    assert copies(tmp_path) == [f"{folder}/tpu_support"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("setup.py", SETUP.format("find_packages(), scripts=['bin/run.py']")),
        ("setup.cfg", "[options]\npackages = find:\nscripts = bin/run.py"),
        ("pyproject.toml", "[project]\n[tool.setuptools]\nscript-files = ['bin/run.py']"),
    ],
)
def test_an_installed_script_is_told_what_to_import(tmp_path, file, text):
    files = {"setup.py": FIND_PACKAGES, file: text, "pkg/__init__.py": USE, "bin/run.py": SCRIPT}
    assert reported(migrated(tmp_path, files), tmp_path) == IMPORT_INSTEAD
    script = tmp_path / "bin/run.py"
    script.write_text(script.read_text().replace("from tpu_support", "from pkg.tpu_support"))
    assert reported(migrate(tmp_path), tmp_path) == ""


@pytest.mark.parametrize(
    ("packages", "findings"),
    [
        ("find_packages()", ""),
        ("[]", "setup.py manual: Add `tpu_support` to the packages, or pip leaves them out."),
    ],
)
def test_an_installed_script_can_use_a_top_level_copy(tmp_path, packages, findings):
    files = {"setup.py": SETUP.format(f"{packages}, scripts=['bin/run.py']"), "bin/run.py": SCRIPT}
    assert reported(migrated(tmp_path, files), tmp_path) == findings
