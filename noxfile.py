"""Every check, each in an environment of its own. `./run-tests` runs them all."""

import shutil
import sys

import nox

nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True

# TensorFlow 2.15 has no build for Python 3.12 or later, and tpumigrate needs 3.10.
PYTHON_FOR_TF_2_15 = (
    None if sys.version_info < (3, 12) else "3.11" if shutil.which("python3.11") else "3.10"
)
PYTEST = ("pytest", "-q", "-n", "auto")


@nox.session
def lint(session: nox.Session) -> None:
    session.install("-e", ".", "mypy", "nox", "ruff", "types-Pygments")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")


@nox.session
def unit(session: nox.Session) -> None:
    """Everything that needs no TensorFlow, which also shows that the tool does not."""
    session.install("-e", ".[test]")
    session.run(*PYTEST, *session.posargs)


@nox.session(python=PYTHON_FOR_TF_2_15)
def estimator(session: nox.Session) -> None:
    session.install("-e", ".[test,estimator]")
    session.run(*PYTEST, *(session.posargs or ["tests/on_tensorflow"]))


@nox.session
def keras(session: nox.Session) -> None:
    session.install("-e", ".[test,keras]", "tensorflow==2.22.0")
    session.run(*PYTEST, *(session.posargs or ["tests/on_tensorflow"]))
