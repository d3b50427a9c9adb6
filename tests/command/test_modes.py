import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.command.harness import BY_HAND, COMMAND, FIXABLE, NEEDS_SUPPORT, NOTED, run
from tests.helpers import read_tree
from tpumigrate.cli import main
from tpumigrate.engine.smoke_result import SmokeResult, Stage


@pytest.mark.parametrize(
    ("code", "flags", "status"),
    [
        ("x = 1\n", ["--check"], 0),
        (FIXABLE, [], 0),
        (FIXABLE, ["--in-place"], 0),
        (FIXABLE, ["--check"], 1),
        (NOTED, [], 0),
        (BY_HAND, [], 1),
        (BY_HAND, ["--in-place"], 1),
        ("def (:\n", [], 2),
    ],
)
def test_exit_status(project, code, flags, status):
    project({"a.py": code})
    assert run(".", *flags).exit_code == status


@pytest.mark.parametrize(
    ("flags", "prints", "writes"),
    [([], True, False), (["--check"], False, False), (["--in-place"], False, True)],
)
def test_each_mode_prints_or_writes_and_reports(project, flags, prints, writes):
    folder = project({"a.py": NEEDS_SUPPORT})
    before = read_tree(folder)
    done = run(".", *flags, "--json", "../out.json", "--report", "../out.html")
    assert done.stdout.startswith("diff --git") if prints else done.stdout == ""
    assert (read_tree(folder) != before) == writes
    facts = json.loads(Path("../out.json").read_text())
    assert facts["written"] == writes
    assert {"path": "tpu_support/hparams.py", "new": True} in facts["files"]
    page = Path("../out.html").read_text()
    assert ("The changes were written." if writes else "nothing was written") in page


def test_the_json_has_the_documented_keys(project):
    project({"a.py": FIXABLE})
    facts = json.loads(run(".", "--check", "--json", "-").stdout)
    manual = (Path(__file__).parents[2] / "docs" / "json.md").read_text()
    assert (facts["schema"], facts["target"], facts["smoke"]) == (1, "estimator", None)
    assert [key for key in (*facts, *facts["findings"][0]) if f"`{key}`" not in manual] == []
    [found] = [f for f in facts["findings"] if f["rule"] == "contrib-tpu"]
    assert (found["path"], found["line"], found["column"]) == ("a.py", 3, 10)


def test_a_broken_file_is_named_and_the_others_go_on(project):
    project({"a.py": FIXABLE, "b.py": "x = 1\ndef (:\n"})
    done = run(".", "--in-place")
    assert done.exit_code == 2
    assert "b.py:2:5: file-error" in done.stderr
    assert "contrib" not in Path("a.py").read_text()


def test_standard_input(project):
    assert "+config = tf.estimator.tpu.TPUConfig(100)\n" in run("-", input=FIXABLE).stdout
    assert run("-", "--in-place", input=FIXABLE).stdout.endswith("estimator.tpu.TPUConfig(100)\n")
    assert run("-", "--in-place", input="def (:\n").stdout == "def (:\n"
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--check"], "only one of"),
        (["-"], "Standard input cannot"),
        (["missing.py"], "does not exist"),
        (["--select", "nothing"], "no rule 'nothing'"),
        (["--exclude", "!"], "`exclude` must be"),
        (["--report", "missing/out.html"], "no folder 'missing'"),
        (["--json", "a.py/out.json"], "no folder 'a.py'"),
        (["--json", "."], "is a directory"),
        (["--json", ""], "needs a file name"),
        (["--report", "a.py"], "the name of code"),
        (["--json", "out", "--report", "./out"], "different files"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(project, arguments, complaint):
    folder = project({"a.py": FIXABLE})
    done = run(".", "--in-place", *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert read_tree(folder) == {"a.py": FIXABLE.encode()}


def test_a_read_only_folder_is_refused(project, monkeypatch):
    project({"a.py": FIXABLE})
    monkeypatch.setattr(os, "access", lambda _path, mode: mode != os.W_OK)  # root can write all
    assert "not writable" in run(".", "--report", "out.html").stderr


def test_json_cannot_share_standard_output_with_the_diff(project):
    done = run(".", "--json", "-")
    assert (done.exit_code, done.stdout) == (2, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_an_error_and_not_a_traceback(project):
    project({"a.py": FIXABLE})
    done = run(".", "--report", "/dev/full")
    assert done.exit_code == 2
    assert "could not be written: No space" in done.stderr
    with open("/dev/full", "w") as full:
        piped = subprocess.run([*COMMAND, "."], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (piped.returncode, piped.stderr) == (2, "Error: No space left on device.\n")


@pytest.mark.parametrize(("status", "code"), [("passed", 0), ("failed", 1)])
def test_only_a_smoke_run_that_passes_lets_the_files_be_written(project, monkeypatch, status, code):
    project({"a.py": FIXABLE})
    smoke = SmokeResult("a.py", (Stage("cpu_run", status, "as arranged"),))
    monkeypatch.setattr("tpumigrate.smoke.runner.run_smoke", lambda *_, **__: smoke)
    done = run(".", "--in-place", "--smoke", "a.py")
    assert done.exit_code == code
    assert (Path("a.py").read_text() == FIXABLE) == (status == "failed")
    assert ("Nothing was written" in done.stderr) == (status == "failed")


def test_a_closed_pipe_ends_quietly_and_the_report_is_still_written(project):
    project({"a.py": FIXABLE})
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, ".", "--report", "out.html"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert Path("out.html").exists()


def test_ctrl_c_ends_quietly(project):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def as_in_a_shell():  # a test run in the background inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*COMMAND, "-"], preexec_fn=as_in_a_shell, **pipes) as process:
        process.stdin.write(b"\n" * 1_000_000)  # more than a pipe holds: it is reading by now
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130


def test_every_option_has_help_and_is_in_the_manual():
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join(page.read_text() for page in docs.glob("*.md"))
    options = [param for param in main.params if param.opts[0].startswith("-")]
    assert [o.name for o in options if not o.help or f"`{o.opts[-1]}" not in manual] == []


def test_rules_are_listed_and_explained():
    assert "contrib-tpu " in run("--list-rules").stdout
    assert "tf.estimator.tpu.TPUConfig" in run("--explain", "contrib-tpu").stdout
    assert run("--explain", "nothing").exit_code == 2
