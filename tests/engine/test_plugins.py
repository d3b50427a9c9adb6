import json
from pathlib import Path

import pytest
import tomli

from tests.command.harness import run
from tests.engine import plugin_samples
from tests.helpers import check_transformed, migrate, migrate_in_place, write_tree
from tpumigrate import migrate_code, migrate_tree
from tpumigrate.engine.plugins import GROUP

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
CODE = "import house\nimport tensorflow as tf\n\nhouse.f(1, 2)\ntf.contrib.tpu.RunConfig()\n"
UNUSED_IMPORTS = "libcst.codemod.commands.remove_unused_imports:RemoveUnusedImportsCommand"


def of_rule(rule, findings):
    return [finding for finding in findings if finding.rule == rule]


@pytest.fixture
def example(install, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    install(tomli.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"][GROUP])


def test_the_example_shows_in_the_list_the_diff_and_the_report(example, tmp_path, monkeypatch):
    code = 'import house\nimport tensorflow as tf\n\nhouse.tpu_config(1)\n"{}".format(tf.Session)\n'
    monkeypatch.chdir(write_tree(tmp_path, {"a.py": code}))
    listed = run("--list-rules").stdout
    done = run(".", "--report", "r.html", "--json", "r.json")
    assert done.exit_code == 0
    assert '+tf.estimator.tpu.TPUConfig(1)\n+f"{tf.Session}"\n' in done.stdout
    found = {(f["rule"], f["line"]) for f in json.loads(Path("r.json").read_text())["findings"]}
    assert found >= {("house-tpu-config", 4), ("contrib-tpu", 4), ("format-to-f-string", 5)}
    for name in ("house-tpu-config", "format-to-f-string"):
        assert name in listed
        assert name in run("--explain", name).stdout
        assert f'<a class="tag" href="#rule-{name}">' in Path("r.html").read_text()


def test_a_codemod_sees_the_original_and_the_rules_see_its_result(install):
    install({"use-contrib": "UseContrib"})
    result, findings = migrate(CODE)
    assert "tf.estimator.tpu.TPUConfig(1, 2)" in result
    assert [(f.line, f.status, f.message) for f in of_rule("use-contrib", findings)] == [
        (1, "note", "Check the arguments."),
        (4, "fixed", "Call contrib directly."),
    ]


def test_a_codemod_also_sees_what_the_rules_left(install):
    install({"unused": UNUSED_IMPORTS})
    before = "import os\nimport tensorflow as tf\n\nkeys = tf.estimator.ModeKeys\n"
    after = "from tpu_support import training\n\nkeys = training.ModeKeys\n"
    check_transformed(before, after, target="keras")


def test_a_codemod_that_would_undo_itself_is_applied_once(install):
    install({"swap": "SwapArguments"})
    result, findings = migrate(CODE)
    assert "house.f(2, 1)" in result
    assert [finding.status for finding in of_rule("swap", findings)] == ["note", "fixed"]


@pytest.mark.parametrize("comment", ["ignore[use-contrib]", "ignore-file[use]"])
def test_ignore_comments_hold_for_a_codemod(install, comment):
    install({"use-contrib": "UseContrib"})
    assert "house.f(1, 2)" in migrate(CODE.replace("2)", f"2)  # tpumigrate: {comment}"))[0]


def test_a_codemod_runs_on_every_selected_file_and_keeps_line_ends(install, tmp_path):
    install({"unused": UNUSED_IMPORTS})
    files = {f"m{number}.py": b"import os\r\nx = 1\r\n" for number in range(30)}
    migrate_in_place(write_tree(tmp_path, files), exclude=("m0.py",), jobs=2)
    assert (tmp_path / "m0.py").read_bytes() == files["m0.py"]
    assert {(tmp_path / name).read_bytes() for name in list(files)[1:]} == {b"x = 1\r\n"}


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("raises", "raises", "KeyError: 'lost'"),
        ("exits", "exits", "SystemExit: 3"),
        ("raises-later", "raises_later", "ZeroDivisionError"),
        ("writes-nonsense", "writes_nonsense", "SyntaxError"),
        ("edits-silently", "edits_silently", "an edit needs a finding"),
        ("codemod", "Raises", "RuntimeError: no luck"),
        ("codemod", "NeedsArguments", "TypeError"),
        ("absent", "no_such_module:RULE", "No module named 'no_such_module'"),
        ("number", "math:pi", "not a Rule"),
        ("twin", "takes_a_name", "a rule called compat-v1 already"),
    ],
)
def test_a_faulty_plugin_is_named_and_changes_nothing(install, name, target, cause):
    expected = migrate(CODE)
    install({name: target})
    result, findings = migrate(CODE)
    [error] = of_rule("plugin-error", findings)
    assert (error.status, f"`{name}`" in error.message, cause in error.message) == (
        "manual",
        True,
        True,
    )
    assert (result, [finding for finding in findings if finding != error]) == expected
    assert migrate(CODE, ignore=(name,)) == expected
    assert name in run("--list-rules").stdout


def test_the_other_plugins_still_run(install):
    install({"raises": "raises", "counts-down": "counts_down", "skips": "Skips"})
    result, findings = migrate(CODE)
    assert "house.f(0, 2)" in result
    assert len(of_rule("plugin-error", findings)) == 1


def test_what_a_plugin_prints_stays_out_of_the_diff(install):
    install({"exits": "exits"})
    done = run("-", input=CODE)
    assert (done.exit_code, "goodbye" in done.stdout, "goodbye" in done.stderr) == (1, False, True)


def test_a_plugin_that_never_finishes_is_named_and_the_file_kept(install):
    install({"never-ends": "never_ends"})
    migrated = migrate_code(CODE)
    [finding] = migrated.findings
    assert (migrated.code, finding.rule) == (CODE, "file-error")
    assert "never-ends still changed it after 10 passes" in finding.message


def test_new_statements_keep_their_order_or_are_refused(install):
    install({"checks-first": "checks_first"})
    assert migrate("import house\nhouse.f()\n")[0] == "import house\nx = 1\nif x:\n    house.g()\n"
    result, [error] = migrate("import house; house.f()\n")
    assert (result, error.rule) == ("import house; house.f()\n", "plugin-error")


def test_a_later_finding_is_kept_beside_one_of_the_same_rule(install):
    install({"names-a-lost-one": "names_a_lost_one"})
    code = "import house, tensorflow as tf\ndef f():\n    tf.contrib.opt.First(), house.f()\n"
    assert [f.column for f in of_rule("contrib-other", migrate(code)[1])] == [5, 29]


def test_the_pin_stays_if_no_file_could_be_migrated(install, tmp_path):
    install({"never-ends": "never_ends"})
    write_tree(tmp_path, {"a.py": CODE, "requirements.txt": "tensorflow==1.15\n"})
    assert migrate_tree(tmp_path).changes == []


def test_a_handler_that_is_added_after_a_migration_runs_in_the_next(install, monkeypatch):
    late = plugin_samples.rule("late")(lambda _file, _call: None)
    monkeypatch.setattr(plugin_samples, "late", late, raising=False)
    install({"late": "late"})
    assert of_rule("late", migrate(CODE)[1]) == []
    late.on_call("house.f")(lambda file, call: file.note(late, call, "Seen."))
    assert [finding.line for finding in of_rule("late", migrate(CODE)[1])] == [4]
