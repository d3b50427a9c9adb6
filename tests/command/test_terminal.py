import re
from pathlib import Path

import pytest

from tests.command.harness import (
    BY_HAND,
    FIXABLE,
    HAZARD,
    NEEDS_SUPPORT,
    NOTED,
    git,
    on_terminal,
    run,
)
from tests.helpers import write_tree
from tpumigrate.config.settings import Settings
from tpumigrate.engine.migration import Migration
from tpumigrate.findings import Finding
from tpumigrate.output.result import Result
from tpumigrate.output.terminal import finding_lines

COLOUR = re.compile(r"\x1b\[\d+m")


def test_the_summary_of_a_preview(project):
    project({"my code/a.py": FIXABLE, "my code/b.py": BY_HAND})
    finding, *summary = run("my code", "--ignore", "v1-behavior").stderr.splitlines()
    assert finding.startswith("my code/b.py:3:5: missing-name ")
    assert summary == [
        "Would fix 2 places in 2 files.",
        "Left to do by hand: 1, in my code/b.py.",
        "Compare on a CPU first: tpumigrate --ignore v1-behavior 'my code' --check"
        ' --smoke "SCRIPT ARGS" --python auto --baseline-python auto',
        "Write it: tpumigrate --ignore v1-behavior 'my code' --in-place",
        "Once written, install for a CPU, on Python 3.11 (or see --hardware): "
        "pip install 'tensorflow==2.15.*'",
    ]


def test_parity_is_not_offered_once_the_original_is_gone(project):
    project({"a.py": NEEDS_SUPPORT})
    said = run(".", "--in-place").stderr
    assert re.search(r"Fixed 3 places in 1 file, and wrote \d support files", said)
    assert "--smoke" in said
    assert "--baseline-python" not in said


def test_fixes_that_wait_for_a_flag_are_offered(project):
    project({"a.py": HAZARD})
    assert "Preview 1 fix that can change behaviour: tpumigrate . --unsafe-fixes" in run(".").stderr
    assert "Preview" not in run(".", "--unsafe-fixes").stderr


def test_check_names_the_files(project):
    project({"a.py": FIXABLE, "b.py": "x = 1\n"})
    assert re.findall("Would change (.*)", run(".", "--check").stderr) == ["a.py"]


def test_a_long_list_of_paths_is_not_repeated(project):
    names = [f"{n}.py" for n in range(6)]
    project(dict.fromkeys(names, FIXABLE))
    assert "Write it: tpumigrate PATHS --in-place\n" in run(*names).stderr


def test_a_repeated_note_is_printed_once_but_all_work_is_listed(project):
    project({f"{name}{n}.py": code for n in range(4) for name, code in enumerate([NOTED, BY_HAND])})
    said = run(".").stderr
    assert said.count(" random-seed ") == 1
    assert "(and in 3 more places)" in said
    assert said.count(" missing-name ") == 4


def test_many_different_notes_of_a_rule_are_cut_short():
    notes = [Finding("a.py", n, 1, "moved-name", "api", "note", f"Name {n}.") for n in range(30)]
    lines = list(finding_lines(Result(Migration("keras", findings=notes), Settings(), "diff", ".")))
    assert len(lines) == 6
    assert "25 more notes" in lines[-1]


def test_colour_and_progress_are_for_a_terminal_only(project):
    project({f"{n}.py": FIXABLE for n in range(12)})
    shown = on_terminal(".")
    assert "\x1b[32m+import tensorflow.compat.v1 as tf" in shown
    assert re.search(r"Migrating.*12/12", shown)
    assert not re.search("\x1b|Migrating", run(".").output)


@pytest.mark.parametrize("environment", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(project, environment):
    project({"a.py": FIXABLE, "b.py": BY_HAND})
    shown = on_terminal(".", **environment)
    assert "+import tensorflow.compat.v1 as tf" in shown
    assert "\x1b" not in shown


def test_control_characters_are_shown_and_not_obeyed(project):
    project({"a\x1b[2J\n\u202e.py": BY_HAND, "b\udcff.py": f"{FIXABLE}# \x1b]0;title\x07\n"})
    shown = COLOUR.sub("", on_terminal(".", "--in-place", "--json", "j", "--report", "r"))
    assert r"a\x1b[2J\n\u202e.py:3:5:" in shown
    assert not re.search("[\x1b\u202e]", shown)
    project({"c.py": f"{FIXABLE}# \x1b]0;title\x07\n"})
    assert r"# \x1b]0;title\x07" in on_terminal("c.py")
    assert "# \x1b]0;title\x07" in run("c.py").stdout


def test_github_annotations(project):
    folder = project({"a,b:%\n.py": BY_HAND, "fix.py": FIXABLE, "seed.py": NOTED})
    done = run(".", "--output-format", "github", env={"GITHUB_WORKSPACE": str(folder.parent)})
    for start in (
        "::error title=tpumigrate (missing-name),file=project/a%2Cb%3A%25%0A.py,line=3,col=5::`tf.",
        "::warning title=tpumigrate (contrib-tpu),file=project/fix.py,line=3,col=10::Can be fixed",
        "::notice title=tpumigrate (random-seed),file=project/seed.py,line=3,col=1::",
    ):
        assert any(line.startswith(start) for line in done.stderr.splitlines()), start
    assert done.stdout == run(".").stdout
    assert "::warning" not in run(".", "--output-format", "github", "--in-place").stderr


def test_in_place_warns_of_what_git_cannot_restore(project):
    project(dict.fromkeys(["staged.py", "edited.py", "untracked.py"], NEEDS_SUPPORT))
    git("init")
    git("add", "staged.py", "edited.py")
    Path("edited.py").write_text(FIXABLE)
    assert "Warning" not in run("staged.py", "--in-place").stderr
    warning = run(".", "--in-place").stderr.splitlines()[0]
    assert warning.startswith("Warning: git cannot undo this in 2 files")
    assert warning.endswith(": edited.py, untracked.py.")


@pytest.mark.parametrize("has_git", [True, False])
def test_in_place_warns_without_a_repository_or_without_git(project, monkeypatch, has_git):
    project({"a.py": FIXABLE})
    if not has_git:
        git("init")
        monkeypatch.setenv("PATH", "")
    assert "git cannot undo this in 1 file" in run(".", "--in-place").stderr


def test_a_run_that_only_adds_support_files_says_so(tmp_path):
    write_tree(tmp_path, {"a.py": "from tpu_support import unavailable\n"})
    assert "Wrote 3 support files." in run(tmp_path, "--in-place").stderr
