"""Where the analysis stops at a limit it says so, and on ordinary code it never does."""

from pathlib import Path

import pytest

from tests.codemods.tpu.programs import check, model, pipeline
from tests.helpers import migrate
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.flow import limits
from tpumigrate.analysis.placement.result import Question
from tpumigrate.analysis.placement.summary.possible_tensors import names_in_slices

BATCH = 'batch(params["batch_size"], drop_remainder=True)'


def passed_on(name, times):
    return f"{name} = {name}\n" * times


def chain(length):
    """Functions that each call the next. The one whose callee is too deep is marked."""
    return "".join(
        f"def f{n}(x):\n    f{n + 1}(x){'  # !' * (n == limits.CALL_DEPTH - 1)}\n"
        for n in range(length)
    )


def many_closures(count):
    calls = [f"apply(lambda: {n}){'  # !' * (n >= limits.CALL_CONTEXTS)}" for n in range(count)]
    return model("\n".join(calls), around="def apply(f):\n    return f()")


def overruns(count):
    """So many calls use up their steps, and one follows that needs few, but more than are left."""
    many, few = "abs, " * (limits.VALUE_STEPS + 9), "abs, " * (limits.VALUE_STEPS_LATER + 9)
    calls = f"[{many}][step](loss)  # !\n" * count
    return model(f"{calls}[{few}][step](loss){'  # !' * (count > limits.VALUE_OVERRUNS)}")


BEYOND = {
    "one overrun": (Question.CALLEE, overruns(1)),
    "many overruns": (Question.CALLEE, overruns(limits.VALUE_OVERRUNS + 1)),
    "call depth": (Question.CALLEE, model("f0(loss)", around=chain(limits.CALL_DEPTH + 9))),
    "call contexts": (Question.CALLEE, many_closures(limits.CALL_CONTEXTS + 1)),
    "value depth": (
        Question.CALLEE,
        model(f"net = abs\n{passed_on('net', limits.VALUE_DEPTH + 9)}net(loss)  # !"),
    ),
    "value steps": (
        Question.CALLEE,
        model(f"nets = [{'abs, ' * (limits.VALUE_STEPS + 9)}]\nnets[step](loss)  # !"),
    ),
    "optimizer": (
        Question.OPTIMIZER,
        model(f"opt = make()\n{passed_on('opt', limits.VALUE_DEPTH + 9)}opt.minimize(loss)  # !"),
    ),
    "origin": (
        Question.ORIGIN,
        model("n = 1\n" + "n += 1\n" * limits.ORIGIN_STEPS + "tf.Variable(-n)  # !"),
    ),
    "rank": (
        Question.OUTFEED,
        model(
            "x = loss\n" + "x = tf.abs(x)\n" * (limits.RANK_DEPTH + 9), "host_call=(log, [x]))  # !"
        ).replace("# !)", "# !"),
    ),
    "pipeline": (
        Question.PIPELINE,
        pipeline(
            "rows = rows.skip(1)  # !\n"
            + "rows = rows.skip(1)\n" * (limits.PIPELINE_STEPS - 2)
            + f"return rows.{BATCH}"
        ),
    ),
}


@pytest.mark.parametrize("name", BEYOND)
def test_a_note_says_which_check_was_left_undone(name):
    question, code = BEYOND[name]
    check(code, "tpu-analysis-limit", "note")
    assert all(question.value in f.message for f in migrate(code, select=("tpu",))[1])


DEEP = "x = logits\n" + "x = tf.abs(x)\n" * (limits.RANK_DEPTH + 9)
ORDINARY = {
    "recursion": model(
        "walk(loss)(loss)",
        around="def walk(x):\n    return walk(x[0]) if x else walk(x[1]) if x[1] else abs",
    ),
    "one helper called often": model(
        "apply(abs, loss)\n" * (limits.CALL_CONTEXTS + 9),
        around="def apply(f, x):\n    return f(x)",
    ),
    "a list that grows in a loop": model(
        "sent = [logits]\nfor _ in range(3):\n    sent = sent + [labels]\n    logits += 1",
        "host_call=(log, sent)",
    ),
    "a deep network whose rank is known": model(DEEP, "host_call=(log, [x + labels])"),
    "a long chain on the host": model("pass", around=chain(99).replace("  # !", "")) + "f0(1)\n",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_no_note_where_every_check_was_made(name):
    check(ORDINARY[name])


@pytest.mark.parametrize(
    ("broken", "line", "others"),
    [
        ("optimizers._is_plain", 10, ["tpu-py-func"]),
        ("flow.call_values", 10, ["tpu-py-func"]),
        ("summary.parts.Excerpt", 1, []),
        ("summary.split", 1, []),
    ],
)
def test_an_error_in_the_analysis_is_a_note_and_the_rest_goes_on(monkeypatch, broken, line, others):
    def fail(*_arguments):
        raise KeyError("lost")

    monkeypatch.setattr(f"tpumigrate.analysis.placement.{broken}", fail)
    code = model("tf.py_func(abs, [loss], tf.float32)\ntf.train.AdamOptimizer().minimize(loss)")
    result, findings = migrate(code)
    notes = [f for f in findings if f.rule == "tpu-analysis-limit"]
    assert line in [f.line for f in notes if "KeyError('lost')" in f.message]
    assert [f.rule for f in findings if f.kind == "tpu" and f not in notes] == others
    assert "contrib" not in result


def test_the_names_behind_many_slices_are_each_followed_once():
    steps = "".join(f"n{i + 1} = n{i} + 1\nx[n{i + 1} : n{i + 1} + 1]\n" for i in range(700))
    names = list(names_in_slices(Module(Path("long.py"), steps)))
    assert len(names) == len(set(names)) == 3 * 700


def test_the_manual_states_each_limit():
    manual = (Path(__file__).parents[3] / "docs" / "tpu-hazards.md").read_text(encoding="utf-8")
    stated = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert stated
    assert [
        name for name, value in stated.items() if f"| `{name}` | {value:,} |" not in manual
    ] == []
