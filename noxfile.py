"""Every check, each in an environment of its own. `./run-tests` runs them all."""

import json
import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

import nox

nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True

# TensorFlow 2.15 has no build for Python 3.12 or later, and tpumigrate needs 3.10.
PYTHON_FOR_TF_2_15 = (
    None if sys.version_info < (3, 12) else "3.11" if shutil.which("python3.11") else "3.10"
)
PYTEST = ("pytest", "-q", "-rsfE", "-n", "auto", "--dist", "worksteal")
# On every core, where pip uses one. Some packages hold files that are not meant to compile.
COMPILE = ("-W", "ignore", "-m", "compileall", "-qq", "-j", "0")
JAX = "0.10.2"

BASELINE_VARIABLE = "TPUMIGRATE_BASELINE_PYTHON"
BASELINE = Path(__file__).parent / ".nox" / "tensorflow-1.15"
BASELINE_PYTHON = BASELINE / "bin" / "python"
BASELINE_IS_BUILT = BASELINE / "built"


@nox.session
def lint(session: nox.Session) -> None:
    checkers = ("import-linter>=2.6", "mypy", "ruff")
    session.install("--no-compile", "-e", ".", *checkers, "nox", "types-Pygments")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")


@nox.session
def unit(session: nox.Session) -> None:
    """Everything that needs no TensorFlow, which also shows that the tool does not."""
    session.install("--no-compile", "-e", ".[test]")
    _compile(session)
    session.run(*PYTEST, *session.posargs)


@nox.session(venv_backend="none")
def baseline(session: nox.Session) -> None:
    """Build the TensorFlow 1.15 that the next two sessions compare with."""
    if os.environ.get(BASELINE_VARIABLE) or BASELINE_IS_BUILT.exists():
        return
    left_out = "the comparisons with a real TensorFlow 1.15 are left out"
    if platform.machine() != "x86_64":
        session.skip(f"{left_out}: it has no build for {platform.machine()}")
    if not shutil.which("micromamba"):
        session.skip(f"{left_out}: micromamba, which installs its Python 3.7, is not on PATH")
    shutil.rmtree(BASELINE, ignore_errors=True)
    create = ("micromamba", "create", "-q", "-y", "--override-channels", "-c", "conda-forge")
    session.run(*create, "-p", BASELINE, "python=3.7", "pip")
    install = (BASELINE_PYTHON, "-m", "pip", "install", "-q", "--no-compile")
    session.run(*install, "tensorflow==1.15.5", "protobuf<3.21")
    session.run(BASELINE_PYTHON, *COMPILE, _packages_in(BASELINE), success_codes=(0, 1))
    _collect_garbage_less_often(BASELINE)
    BASELINE_IS_BUILT.touch()


@nox.session(python=PYTHON_FOR_TF_2_15)
def estimator(session: nox.Session) -> None:
    session.install("--no-compile", "-e", ".[test,estimator]")
    _test_on_tensorflow(session)


@nox.session
def keras(session: nox.Session) -> None:
    session.install("--no-compile", "-e", ".[test,keras]", "tensorflow==2.22.0", f"jaxlib=={JAX}")
    # TensorFlow imports JAX if it can, which slows every start. The tests that need it look here.
    apart = Path(session.virtualenv.location, "jax")
    session.install("--no-deps", "--upgrade", "--target", str(apart), f"jax=={JAX}")
    _test_on_tensorflow(session)


@nox.session(python=PYTHON_FOR_TF_2_15, reuse_venv=False)
def tpu(session: nox.Session) -> None:
    """Follow the install plan for a TPU, and test the TensorFlow that it leaves."""
    session.install("--no-compile", "-e", ".", "pytest", "pytest-xdist")
    steps = _install_plan_for_a_tpu(session)
    _leave_out_libtpu(session, steps)
    for arguments in steps:
        session.install("--no-compile", *arguments)
    session.run(*PYTEST, "tests/on_tensorflow/training/test_tpu_build.py", *session.posargs)


def _install_plan_for_a_tpu(session: nox.Session) -> list[list[str]]:
    """The arguments of each `pip install` that the migrated `examples/regression` needs."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree("examples/regression", folder, dirs_exist_ok=True)
        with session.chdir(folder):
            # With its requirements.txt for a CPU, the plan for a TPU refers to no file.
            options = ("--in-place", "--target", "keras", "--hardware", "cpu")
            session.run("tpumigrate", ".", *options, "--json", "plan.json", silent=True)
            steps: list[list[str]] = json.loads(Path("plan.json").read_text())["install"]["tpu"]
    return steps


def _leave_out_libtpu(session: nox.Session, steps: list[list[str]]) -> None:
    """Only a TPU can use it. pip cannot skip a dependency, so it is recorded as installed."""
    (tensorflow,) = (word for step in steps for word in step if word.startswith("tensorflow-tpu"))
    session.install("--no-compile", "--no-deps", tensorflow)
    (metadata,) = Path(session.virtualenv.location).glob("lib/*/*/tensorflow_tpu-*/METADATA")
    (version,) = re.findall(r"Requires-Dist: libtpu *==([\w.]+)", metadata.read_text())
    record = metadata.parent.with_name(f"libtpu-{version}.dist-info")
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: libtpu\nVersion: {version}\n")


def _packages_in(environment: Path) -> Path:
    return next(environment.glob("lib/python3.*/site-packages"))


def _compile(session: nox.Session) -> None:
    """The tests start hundreds of processes, and those of a smoke run save no bytecode."""
    packages = _packages_in(Path(session.virtualenv.location))
    session.run("python", *COMPILE, packages, "tpumigrate", success_codes=(0, 1))


def _collect_garbage_less_often(environment: Path) -> None:
    """At Python's own rate, that takes a sixth of the time of `import tensorflow`."""
    (_packages_in(environment) / "gc.pth").write_text("import gc; gc.set_threshold(100_000)\n")


def _test_on_tensorflow(session: nox.Session) -> None:
    _compile(session)
    _collect_garbage_less_often(Path(session.virtualenv.location))
    if BASELINE_IS_BUILT.exists() and not os.environ.get(BASELINE_VARIABLE):
        session.env[BASELINE_VARIABLE] = str(BASELINE_PYTHON)
    session.run(*PYTEST, *(session.posargs or ["tests/on_tensorflow"]))
