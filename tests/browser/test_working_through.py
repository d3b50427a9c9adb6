"""What a reviewer of a large migration does with the report, in headless Chromium."""

import json
import re
from dataclasses import replace

import pytest

from tests.command.harness import BY_HAND, FIXABLE, HAZARD, NEEDS_SUPPORT, NOTED
from tests.helpers import write_tree
from tests.report.samples import FAILED_PARITY, result_for
from tpumigrate.engine.smoke_result import Loss

TWO_FIXES = f"{FIXABLE}other = tf.contrib.tpu.RunConfig()\n"
TODOS = """import tensorflow as tf


def build():
    first = tf.contrib.tpu.TPUConfig(1)
    second = tf.contrib.legacy_seq2seq.attention_decoder(tf.contrib.tpu.TPUConfig(2))
    third = tf.contrib.quantize.create_eval_graph()
"""
CELLS = ["import tensorflow as tf\n", 'name = "é"\nx = tf.contrib.tpu.TPUConfig(1)\ntf.no_such(x)']
FILES = {
    "models/x/a.py": TWO_FIXES,
    "models/x/left.py": BY_HAND,
    "models/xl/left.py": BY_HAND.replace("function", "other"),
    "old/models/x/seed.py": NOTED,
    "hazard.py": HAZARD,
    "todos.py": TODOS,
    **{f"z/{number}.py": FIXABLE for number in range(12)},
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = write_tree(tmp_path_factory.mktemp("repo", numbered=False), FILES)
    return result_for(folder, FAILED_PARITY)


def counts(page):
    return [" ".join(text.split()) for text in page.locator(".tiles .card").all_inner_texts()]


def paths(page):
    visible = "all => all.filter(item => item.checkVisibility()).map(item => item.dataset.path)"
    return set(page.locator("[data-status]").evaluate_all(visible))


def test_a_folder_has_its_own_counts(open_report, result):
    page = open_report(result)
    whole = page.locator("[data-counts]").all_text_contents()
    page.get_by_label("Path").fill("models/x")
    found = [f for f in result.migration.findings if "repo/models/x/" in f.path]
    fixed = sum(finding.status == "fixed" for finding in found)
    assert paths(page) == {"models/x/a.py", "models/x/left.py"}
    assert counts(page)[:3] == ["1 left to do", "0 notes", f"{fixed} fixed"]
    assert page.inner_text("#left h2") == "Left to do 1 place, 1 cause"
    assert page.inner_text("#rule-contrib-tpu .number") == "2"
    assert page.inner_text("#versions h2") == "Versions 2"
    page.get_by_label("Rule").select_option("contrib-tpu")
    assert counts(page)[:4] == ["0 left to do", "0 notes", "2 fixed", "1 file changed"]
    page.get_by_role("button", name="Clear").click()
    assert page.locator("[data-counts]").all_text_contents() == whole


def test_a_folder_may_be_typed_as_a_shell_has_it(open_report, result):
    page = open_report(result)
    for typed in ("./models/x", "models/x/", ".\\models\\x", "repo/models/x"):
        page.get_by_label("Path").fill(typed)
        assert paths(page) == {"models/x/a.py", "models/x/left.py"}, typed
    page.get_by_label("Path").fill("./")
    assert paths(page) >= {"todos.py", "models/xl/left.py"}


def test_a_path_may_be_absolute_or_name_a_line(open_report, result):
    page = open_report(result)
    (root,) = result.migration.roots
    for typed in (f"{root}/models/x", "/elsewhere/clone/models/x/", "C:\\repo\\models\\x"):
        page.get_by_label("Path").fill(typed)
        assert paths(page) == {"models/x/a.py", "models/x/left.py"}, typed
    page.get_by_label("Path").fill(str(root))
    assert paths(page) >= {"todos.py", "models/xl/left.py"}
    printed = page.locator('.place[data-path="todos.py"] .path').first.inner_text()
    for typed in (printed, f"{printed}:14:", f"{root}/{printed}", "../repo/todos.py", "dos.py:6"):
        page.get_by_label("Path").fill(typed)
        assert paths(page) == {"todos.py"}, typed
    for typed in (f"{root}/nowhere", f"{root}/nowhere/todos.py", "nowhere/todos.py"):
        page.get_by_label("Path").fill(typed)
        assert paths(page) == set(), typed


@pytest.mark.parametrize(
    ("path", "rule", "text"),
    [("z/9.py", "contrib-tpu", "#rule-contrib-tpu"), ("todos.py", "contrib-other", "#manual-")],
)
def test_back_from_a_rule_is_the_same_place_and_filter(open_report, result, path, rule, text):
    page = open_report(result, viewport={"width": 1000, "height": 500})
    page.get_by_label("Status").select_option("fixed")
    link = page.locator(f'.listing[data-path="{path}"]').get_by_role("link", name=rule).first
    link.evaluate("link => link.scrollIntoView({block: 'center'})")
    link.hover()
    before, shown = link.bounding_box()["y"], paths(page)
    link.click()
    about = page.locator(f"{text}{rule * text.endswith('-')} + .about")
    assert 0 < about.bounding_box()["y"] < 500
    assert page.get_by_label("Status").input_value() == "fixed"
    page.get_by_label("Status").select_option("note")
    page.go_back()
    assert (page.get_by_label("Status").input_value(), paths(page)) == ("fixed", shown)
    assert link.bounding_box()["y"] == pytest.approx(before, abs=2)
    assert link.evaluate("link => link === document.activeElement")


def reopened(page):
    address = page.url
    page.goto("about:blank")
    page.goto(address)


def test_a_filtered_view_has_a_link(open_report, result):
    page = open_report(result)
    page.get_by_label("Path").fill("models")
    page.get_by_label("Search").fill("no_such_other &")
    page.get_by_label("Search").press("Backspace")
    page.get_by_label("Status").select_option("manual")
    reopened(page)
    assert paths(page) == {"models/xl/left.py"}
    assert page.get_by_label("Search").input_value() == "no_such_other "
    page.goto(page.url.replace("status=manual", "rule=of-another-report"))
    assert page.get_by_label("Rule").evaluate("select => select.selectedIndex") == 0


@pytest.mark.parametrize("kind", [".place", "#files .listing", "#support .listing"])
def test_a_finding_and_an_edit_have_a_link(open_report, tmp_path, kind):
    files = {f"{number}.py": f"{NEEDS_SUPPORT}tf.no_such(1)\n" for number in range(6)}
    page = open_report(result_for(write_tree(tmp_path, files)))
    page.get_by_role("button", name="Unfold all").click()
    place = page.locator(kind).last
    place.get_by_role("link").first.press("Enter")
    reopened(page)
    assert place.get_attribute("class").endswith("current")
    assert place.is_visible() and 0 <= place.bounding_box()["y"] < 720


def test_an_error_from_a_tpu_finds_its_rule(open_report, result):
    page = open_report(result)
    printed = "E0101 ValueError: Non-resource Variables are not supported inside TPU computations"
    for typed in (f"{printed} (operator name: w)", "non-resource variables"):
        page.get_by_label("Search").fill(typed)
        assert page.locator("#errors h3:visible").all_inner_texts() == ["tpu-ref-variable"]
        assert paths(page) == {"hazard.py"}
    page.get_by_label("Search").fill("KeyError: 'COLAB_TPU_ADDR'")
    assert "It reported nothing in this run." in page.inner_text("#errors")
    assert not page.is_visible("#no-match")


def test_the_smoke_run_is_searched(open_report, result):
    page = open_report(result)
    page.get_by_label("Search").fill("line first")
    assert page.inner_text("#log .matching-lines") == "first line"
    assert not page.is_visible("#variables")
    page.get_by_label("Search").fill("far differs")
    assert page.is_visible("#variables") and not page.is_visible("#log")
    page.get_by_label("Search").fill("nowhere at all")
    assert page.is_visible("#no-match") and not page.is_visible("#smoke")


def test_a_todo_has_its_own_reason_beside_it(open_report, result):
    page = open_report(result)
    parts = page.locator('.listing[data-path="todos.py"] > :is(.added, .reason)')
    text = " ".join(" ".join(parts.all_text_contents()).split())
    beside = re.findall(r"TODO\S+ `(\S+)`.*? (contrib-\w+) (\S+)", text)
    names = ["tf.contrib.legacy_seq2seq.attention_decoder", "tf.contrib.quantize.create_eval_graph"]
    assert beside == [(name, "contrib-other", name) for name in names]
    assert "second = " not in text.partition("contrib-other " + names[0])[0]


@pytest.mark.parametrize(
    ("as_source", "indent"), [(lambda code: code.splitlines(True), 1), (str, 1), (str, None)]
)
def test_a_notebook_shows_its_cells(open_report, tmp_path, as_source, indent):
    cells = [{"cell_type": "markdown", "source": ["Hello"]}]
    cells += [{"cell_type": "code", "source": as_source(code)} for code in CELLS]
    files = {"a.ipynb": json.dumps({"cells": cells}, indent=indent)}
    page = open_report(result_for(write_tree(tmp_path, files)))
    assert page.inner_text("#left .path") == "a.ipynb, cell 3, line 3"
    page.get_by_label("Path").fill("a.ipynb, cell 3, line 3")
    assert paths(page) == {"a.ipynb"}
    assert page.locator("#left .row").all_text_contents() == ["# Cell 3", *CELLS[1].split("\n")]
    assert page.get_attribute("#left .here", "data-old") == "3"
    edited = page.locator("#files .added", has_text="x = tf.estimator.tpu.TPUConfig(1)")
    assert edited.get_attribute("data-new") == "2"
    assert edited.locator("+ .reason").text_content().startswith("contrib-tpu tf.contrib.tpu")


def test_support_code_is_not_repeated_for_each_folder(open_report, tmp_path):
    sizes = []
    for folders in (2, 22):
        files = {f"{number}/train.py": HAZARD for number in range(folders)}
        project = write_tree(tmp_path / str(folders), files)
        page = open_report(result_for(project, target="keras"))
        sizes.append(len(page.content()))
    assert sizes[0] > 300_000 and (sizes[1] - sizes[0]) / 20 < 25_000


def test_next_has_commands_to_copy_in_order(open_report, tmp_path):
    result = result_for(write_tree(tmp_path, {"a.py": HAZARD}))
    page = open_report(result, permissions=["clipboard-read", "clipboard-write"])
    copied = []
    for button in page.locator("#next .copy").all():
        button.press("Enter")
        button.get_by_text("Copied").wait_for()
        copied.append(page.evaluate("navigator.clipboard.readText()"))
    assert copied == [
        "tpumigrate . --unsafe-fixes",
        'tpumigrate . --check --smoke "SCRIPT ARGS" --python auto --baseline-python auto',
        "tpumigrate . --in-place",
        "pip install 'tensorflow==2.15.*'",
    ]
    assert copied == [step.command for step in result.next_steps()]  # as on the terminal


def test_each_kind_of_hardware_has_its_install_command(open_report, tmp_path):
    page = open_report(result_for(write_tree(tmp_path, {"a.py": FIXABLE}), target="keras"))
    page.get_by_role("link", name="for other hardware").click()
    commands = page.locator("#install pre").all_inner_texts()
    assert [("and-cuda" in c, "tensorflow-tpu" in c) for c in commands] == [
        (False, False),
        (True, False),
        (False, True),
    ]


def test_parity_is_one_explained_comparison(open_report, result, monkeypatch):
    monkeypatch.setattr(result, "smoke", replace(FAILED_PARITY, losses=(Loss("train", 1, 77.0),)))
    page = open_report(result)
    assert "they should have the same loss, to 1e-05" in page.inner_text("#comparison")
    assert "77" not in page.inner_text("#smoke") + page.inner_text("#stages")


def test_the_keras_model_shows_each_comparison_and_which_one_failed(open_report, result):
    card = open_report(result).locator("#keras-model")
    rows = [" ".join(row.split()) for row in card.locator("tbody tr").all_inner_texts()]
    assert rows[0] == "outputs float32 2e-07 1e-05"
    assert rows[1].startswith("gradients differs </pre>") and rows[1].endswith("float64 0.5 1e-05")
    assert "not written" in card.locator("h3").inner_text()


def test_findings_that_one_decision_settles_read_as_one(open_report, result):
    page = open_report(result)
    cause = page.locator(".advice", has_text="tf.no_such_function")
    assert "The same goes for tf.no_such_other. 2 places" in cause.inner_text()
    page.get_by_label("Search").fill("no_such_function")
    assert paths(page) == {"models/x/left.py"}
