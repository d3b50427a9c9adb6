"""The parts of a smoke run that need no TensorFlow."""

import json
import math
import sys
from pathlib import Path

import click
import pytest

from tests.helpers import migrate_in_place
from tests.report.samples import FAILED_PARITY
from tests.smoke.harness import needs_namespaces, run_script, write
from tpumigrate import Change, Migration, Settings
from tpumigrate.engine.smoke_result import Failure, Loss, SmokeResult, Stage
from tpumigrate.findings import Finding
from tpumigrate.smoke import preflight
from tpumigrate.smoke.command import parse_command
from tpumigrate.smoke.explanation import with_rule
from tpumigrate.smoke.failure import failure_of, original_line
from tpumigrate.smoke.options import SmokeOptions, take_smoke_options
from tpumigrate.smoke.runner import run_smoke


@pytest.mark.parametrize(
    "values",
    [
        {"python": sys.executable},
        {"smoke": " "},
        {"smoke": "train.py 'open"},
        {"smoke": "train.py", "python": "no-such-python"},
        {"smoke": "train.py", "smoke_bucket": ["bucket=."]},
        {"smoke": "train.py", "smoke_bucket": ["madeup://b/../..=."]},
        {"smoke": "train.py", "smoke_bucket": ["madeup://b=no-such-folder"]},
    ],
)
def test_bad_options(values):
    with pytest.raises(click.UsageError):
        take_smoke_options(values)


def test_options_are_taken_out_of_the_rest(tmp_path):
    values = {"smoke": "a.py", "smoke_bucket": [f"madeup://b/={tmp_path}"], "target": "keras"}
    assert take_smoke_options(values) == SmokeOptions("a.py", buckets=(("madeup://b", tmp_path),))
    assert values == {"target": "keras"}
    assert take_smoke_options(values) is None


@pytest.mark.parametrize("start", ["", "python ", "/usr/bin/python3.7 -u "])
def test_the_script_is_looked_for_in_each_folder(tmp_path, start):
    script = write(tmp_path / "repo" / "train.py", "")
    command = parse_command(f"A=1 B='x y' {start}train.py --n=1 C=2", [tmp_path, script.parent])
    assert command.folder == script.parent
    assert command.words == (str(script), "--n=1", "C=2")
    assert command.environment == {"A": "1", "B": "x y"}


@pytest.mark.parametrize("text", ["missing.py", "python", "-m", "-c pass", "run.sh", "a.py && b"])
def test_bad_commands(tmp_path, text):
    write(tmp_path / "a.py", "")
    write(tmp_path / "run.sh", "")
    with pytest.raises(click.UsageError):
        parse_command(text, [tmp_path])


@pytest.fixture
def smoke(tmp_path, monkeypatch, stand_in_tensorflow):
    """Runs train.py beside an empty package that passes for TensorFlow 2.15."""
    monkeypatch.chdir(tmp_path)

    def run(source, target="estimator", migrated=None, **settings):
        script = write(tmp_path / "repo" / "train.py", source)
        changes = [Change(script, source.encode(), migrated.encode())] if migrated else []
        migration = Migration(target, changes, roots=[script.parent])
        options = SmokeOptions("train.py", **settings)
        result = run_smoke(options, migration, Settings(target))
        if result.log_path:
            assert Path(result.log_path).read_text() == result.log
            Path(result.log_path).unlink()
        return result

    return run


def test_a_missing_tensorflow_is_one_line_with_the_install_command(smoke):
    result = smoke("", target="keras")
    assert not result.passed and "\n" not in result.failure.error
    assert "-m pip install 'tensorflow<2.23,>=2.16'" in result.failure.error


def test_it_refuses_to_run_where_the_network_stays_on(smoke, monkeypatch):
    refuse = "import sys; sys.exit('not permitted') if 'off' in sys.argv else print('writable')"
    monkeypatch.setattr(preflight, "ISOLATION", (sys.executable, "-c", refuse))
    refused = smoke("print('started')")
    assert "--smoke-allow-network" in refused.failure.error and not refused.log
    allowed = smoke("print('started')", allow_network=True)
    assert "started" in allowed.log and "The network was left on." in allowed.notes


@needs_namespaces
def test_an_error_is_shown_at_its_line_in_the_original(smoke):
    result = smoke("x = 1\nold(x)\n", migrated="import os\nimport re\nx = 1\nnew(x)\n")
    error = "NameError: name 'new' is not defined"
    assert result.failure == Failure("cpu_run", error, "repo/train.py", 2, source="old(x)")
    assert [stage.status for stage in result.stages] == ["failed", "skipped", "skipped"]
    assert "tpumigrate-smoke" not in result.log.split("train.py")[0].splitlines()[-1]


@needs_namespaces
def test_an_added_line_is_said_to_be_migrated(smoke):
    failure = smoke("x = 1\n", migrated="import absent\nx = 1\n").failure
    assert (failure.place, failure.source) == ("repo/train.py:1 (as migrated)", "import absent")


@needs_namespaces
@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("print('done')", "no model step"),
        ("raise SystemExit(3)", "exited with 3"),
        ("import os; os._exit(4)", "ended with status 4"),
    ],
)
def test_runs_that_do_not_pass(smoke, source, error):
    result = smoke(source)
    assert not result.passed and error in result.failure.error


@needs_namespaces
def test_the_time_limit_says_where_the_script_was(tmp_path):
    run = run_script(tmp_path, "import threading\nthreading.Event().wait(100)", timeout=5)
    failure = failure_of(run, "cpu_run", 5)
    assert "time limit of 5 s" in failure.error and failure.line == 2


@needs_namespaces
def test_a_stack_quoted_in_an_error_is_cut_though_some_frames_have_no_source(tmp_path):
    text = """Graph execution error:

Detected at node 'Sum' defined at (most recent call last):
    File "<string>", line 1, in <module>
    File "main.py", line 3, in <module>
      train()
    /gone/model.py:7 build
    /project/model.py:9 layer
        return x + y
Node: 'Sum'
No kernel"""
    run = run_script(tmp_path, f"raise ValueError({text!r})")
    assert failure_of(run, "cpu_run", 600).error == "ValueError: No kernel"


@needs_namespaces
@pytest.mark.parametrize("has_own", [False, True])
def test_an_error_in_support_code_is_shown_at_the_users_line(tmp_path, has_own):
    project = tmp_path / "project"
    write(project / "setup.py", "")
    if has_own:
        write(project / "tpu_support" / "__init__.py", "")
    code = "import tensorflow as tf\n\ntf.contrib.training.HParams(a=1)\n"
    for folder in ("a", "b"):
        write(project / folder / "train.py", code)
    migrate_in_place(project)
    name = "tpumigrate_support" if has_own else "tpu_support"
    assert not (project / "b" / name / "hparams.py").exists(), "b has only a forwarder"
    # Without TensorFlow's protobuf the import raises, and with it the unknown name does.
    use = f"from {name}.hparams import HParams; HParams(a=1).parse('b=2')"
    write(project / "b" / "use.py", f"\n{use}")
    run = run_script(tmp_path, "", command="b/use.py")
    assert f"/project/{name}/hparams" in run.events("error")[0]["frames"][0][0]
    failure = failure_of(run, "cpu_run", 600)
    assert (Path(failure.path).name, failure.line) == ("use.py", 2)


@needs_namespaces
def test_the_users_own_tpu_support_is_not_taken_for_support_code(tmp_path):
    write(tmp_path / "project" / "tpu_support" / "zones.py", "\n\n1 / 0")
    failure = failure_of(run_script(tmp_path, "import tpu_support.zones"), "cpu_run", 600)
    assert (Path(failure.path).name, failure.line) == ("zones.py", 3)


@needs_namespaces
@pytest.mark.parametrize(("folder", "is_named"), [("site-packages", True), ("project", False)])
def test_an_installed_package_that_needs_tensorflow_1_is_named(tmp_path, folder, is_named):
    error = "module 'tensorflow._api.v2.train' has no attribute 'Optimizer'"
    write(tmp_path / folder / "bert" / "__init__.py", f"raise AttributeError({error!r})")
    command = f"PYTHONPATH={tmp_path / 'site-packages'} main.py"
    failure = failure_of(run_script(tmp_path, "import bert", command=command), "cpu_run", 600)
    assert ("installed package `bert`" in (failure.hint or "")) == is_named


def test_a_rewritten_line_maps_to_the_one_most_like_it():
    before = [b"a", b"x = f(", b"    tf.contrib.thing)", b"z"]
    after = [b"a", b"import new", b"x = g(", b"    new.thing)", b"z"]
    assert [original_line(before, after, line) for line in (1, 3, 4, 5)] == [1, 2, 3, 4]


@pytest.mark.parametrize("rule", ["tpu-drop-remainder", "tpu-dynamic-slice"])
def test_of_two_rules_for_one_error_the_one_that_was_found_explains_it(rule):
    error = "The features to the model returned by input_fn must have static shape."
    finding = Finding("b.py", 3, 1, rule, "tpu", "manual", "What to do.")
    failure = with_rule(
        Failure("tpu_dry_run", error, "a.py", 9),
        Migration("estimator", findings=[finding]),
        Settings(),
    )
    assert (failure.rule, failure.hint) == (rule, str(finding))


def test_an_unknown_error_is_explained_by_what_was_left_to_do_on_its_line():
    finding = Finding("a.py", 9, 1, "missing-name", "api", "manual", "It is gone.")
    for line, rule in [(9, "missing-name"), (8, None)]:
        failure = Failure("cpu_run", "Oops", "a.py", line)
        assert (
            with_rule(failure, Migration("estimator", findings=[finding]), Settings()).rule == rule
        )


def test_the_json_is_strict():
    losses = (Loss("train", 1, math.nan),)
    result = SmokeResult("a.py", (Stage("cpu_run", "failed", "nan"),), losses)
    parsed = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert parsed["passed"] is False and parsed["losses"][0]["after"] == "nan"


def test_the_json_has_the_documented_keys():
    manual = (Path(__file__).parents[2] / "docs" / "json.md").read_text()
    facts = FAILED_PARITY.to_json()
    keys = [*facts, *facts["stages"][0], *facts["parity"], *facts["failure"]]
    keys += [*facts["keras_model"], *facts["keras_model"]["comparisons"][0]]
    assert [key for key in keys if f"`{key}`" not in manual] == []
