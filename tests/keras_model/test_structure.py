import subprocess
import sys

import pytest

from tests.keras_model.tracing import classes_in, converted, source_of


def block(t, x, width, project=False, name="dense"):
    with t.block("block", line=5, width=width, project=project):
        shortcut = t.call(x, "x")
        if project:
            shortcut = t.call(t.dense(x, 2 * width, "projection", line=1), "shortcut")
        x = t.call(t.dense(x, width, name, line=2), "x")
        x = t.call(t.dense(x, 2 * width, "outer", line=3), "x")
        return t.op("AddV2", x, shortcut, line=4)


def stack_of(*settings, scope="unit_{}".format):
    def model_fn(t):
        x = t.feature("a", 4)
        for index, each in enumerate(settings):
            with t.block(scope(index), "scope", line=3):
                x = block(t, x, *each)
        return x

    return model_fn


def test_equal_blocks_share_a_class_and_run_in_a_loop():
    source = source_of(stack_of(*[[2]] * 8))
    assert classes_in(source) == ["Block", "Model"]
    assert "self.unit_stack = [Block() for _ in range(8)]" in source
    assert "for layer in self.unit_stack:" in source
    assert "(Model, 'unit_stack'): 'unit_{index}'" in source


def test_sizes_and_optional_parts_become_arguments_with_the_users_names():
    source = source_of(stack_of([2], [4, True], [4], [8, True], [8]))
    assert classes_in(source) == ["Block", "Model"]
    assert "def __init__(self, width, project=False, **kwargs)" in source
    assert "if project:\n            self.projection = layers.Dense(2 * width," in source
    assert "shortcut = self.projection(x)\n        else:\n            shortcut = x" in source


def test_scopes_that_follow_no_rule_are_listed_one_by_one():
    source = source_of(stack_of(*[[2]] * 8, scope=lambda index: f"unit_{index * index}"))
    assert "'unit_49/outer': model.unit_stack[7].outer" in source and "SCOPES" not in source


def test_a_block_with_shared_variables_is_one_layer_that_is_called_again():
    source = source_of(stack_of(*[[2]] * 5, scope=lambda _: "shared"))
    assert "self.shared = Block()" in source and "for _ in range(5):" in source


def test_variables_that_two_functions_share_get_one_owner():
    def model_fn(t):
        x = t.feature("a", 4)
        for name in ("encode", "encode_again"):
            with t.block(name):
                x = t.dense(x, 4, "tied")
                for index in range(6):
                    x = t.op("Exp", t.dense(x, 4, f"{name}_{index}"))
        return x

    source = source_of(model_fn)
    assert source.count("self.tied = ") == 1 and source.count("self.tied(") == 2


@pytest.mark.parametrize("name", ["layers", "class", "1st", "a-b", "training", "Model", "é"])
def test_any_name_gives_code_that_is_formatted_and_clean_under_ruff(name, tmp_path):
    def model_fn(t):
        x = t.feature(f"{name} $0 #0 @ ' \"", 4)
        for _ in range(2):
            with t.block(name if name.isidentifier() else "f", line=3):
                for index in range(3):
                    x = t.call(t.dense(x, 4, f"{len(t.steps)}/{name}_{index}/{name}"), name)
                    x = t.op("Mul", x, x)
        return x

    (tmp_path / "model.py").write_text(converted(model_fn).source, "utf-8")
    for command in (["check"], ["format", "--check"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--isolated", "--no-cache", tmp_path]
        done = subprocess.run(ruff, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("initial", "expected"),
    [
        (
            {"kind": "uniform", "scale": 2 * (6 / 11) ** 0.5, "shift": -((6 / 11) ** 0.5)},
            "Dense(7,",
        ),
        ({"kind": "truncated_normal", "scale": 0.5**0.5 / 0.8796257, "shift": 0}, "'he_normal'"),
        ({"kind": "normal", "scale": 0.02, "shift": 0}, "RandomNormal(stddev=0.02)"),
        ({"kind": "constant", "value": 0.5}, "initializers.Constant(0.5)"),
    ],
)
def test_an_initializer_is_told_from_its_distribution(initial, expected):
    source = source_of(lambda t: t.dense(t.feature("a", 4), 7, initial=initial))
    assert expected in source and ("initializer=" in source) == (expected != "Dense(7,")


def test_an_initializer_that_cannot_be_told_is_listed():
    result = converted(lambda t: t.dense(t.feature("a", 4), 7, initial={"kind": "unknown"}))
    assert "another initializer draws dense/kernel" in result.differences[0]


def test_layers_that_the_user_named_apart_are_not_made_a_list():
    def model_fn(t):
        return t.dense(t.dense(t.feature("a", 4), 2, "reduce", line=2), 4, "expand", line=2)

    assert "self.expand(self.reduce(" in source_of(model_fn)


def test_blocks_outside_a_loop_keep_the_numbers_of_their_scopes():
    def model_fn(t):
        x = t.feature("a", 4)
        for number in (2, 3):
            with t.block(f"fire{number}", "scope"):
                x = block(t, x, 2)
        return x

    assert "self.fire3(self.fire2(" in source_of(model_fn)


def test_a_row_of_a_tensor_takes_one_argument_and_not_its_end_too():
    masks = {f"{name}_mask": 0 for name in ("begin", "end", "ellipsis", "new_axis")}

    def model_fn(t):
        x, table = t.feature("a", 4), t.weight("table", 3, 4)
        for row in range(3):
            with t.block(f"layer_{row}", "scope", line=5):
                bounds = [t.constant([n], [1], "int32") for n in (row, row + 1, 1)]
                bias = t.op("StridedSlice", table, *bounds, shape=[4], shrink_axis_mask=1, **masks)
                x = t.op("AddV2", t.dense(x, 4), bias)
        return x

    assert "(index) for index in [0, 1, 2]]" in source_of(model_fn)


def test_a_long_name_in_the_list_of_layers_stays_on_its_line():
    model_fn = stack_of(*[[2]] * 8, scope=lambda index: f"{'long' * 15}_{index * index}")
    assert "_stack[7].outer,\n" in converted(model_fn).source
