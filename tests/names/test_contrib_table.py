import json
from pathlib import Path

import pytest

from tpumigrate.engine.support.bundle import estimator_only_files, files_loaded_by
from tpumigrate.names import tables
from tpumigrate.names.replacements import Replacement, dotted, extend, replacement_for

ROOT = Path(__file__).parents[2]
NO_ADVICE = Replacement("").advice
KEYS = {"module", "whole", "kept", "to", "needs", "advice", "note", "keras"}
ARGUMENT_KEYS = {"renamed", "dropped", "shared_positions"}


def public_names():
    for line in (ROOT / "tests" / "recorded" / "contrib_names.txt").read_text().splitlines():
        family, *names = line.split()
        yield from (f"tensorflow.contrib.{family}.{name}" for name in names)


@pytest.mark.parametrize("target", ["estimator", "keras"])
def test_every_public_name_has_a_replacement_or_advice(target):
    replacements = {name: replacement_for(name, target) for name in public_names()}
    assert len(replacements) > 1500
    assert [
        name
        for name, each in replacements.items()
        if not (each.to or each.is_module) and each.advice == NO_ADVICE
    ] == []


@pytest.mark.parametrize("table", ["contrib", "private"])
def test_entries_have_the_documented_form(table):
    entries = json.loads((ROOT / "tpumigrate" / "data" / f"{table}.json").read_text())
    for name, entry in entries.items():
        for each in (entry, entry.get("keras", entry)):
            assert set(each) <= KEYS | ARGUMENT_KEYS, name
            assert len({"to", "advice", "kept"} & set(each)) in (
                {0, 1} if "module" in each else {1}
            ), name


@pytest.mark.parametrize(
    ("name", "place"),
    [
        # The function hides the module of the same name, as it did on 1.15.
        ("contrib.framework.python.ops.arg_scope", "tf_slim:arg_scope"),
        ("contrib.slim.learning.train", "tf_slim:learning.train"),
        ("contrib.slim.nets.vgg.vgg_16", "tf_slim.nets.vgg:vgg_16"),
        ("contrib.tpu.python.tpu.tpu_config.TPUConfig", "tf:estimator.tpu.TPUConfig"),
        ("python.ops.control_flow_ops.cond", "tf:cond"),
        # This one still imports, but is a frozen copy that does not mix with tf.keras.
        ("python.keras.engine.base_layer.Layer", "tf:keras.layers.Layer"),
    ],
)
def test_known_replacements(name, place):
    assert replacement_for(f"tensorflow.{name}", "estimator").to == place


def destination(name, target):
    """The name that a run for the target writes; None if it leaves the name to the user."""
    found = replacement_for(name, target)
    if found is None:
        return name
    if found.to is None:
        return None
    moved = dotted(extend(found.to, name.split(".")[len(found.name.split(".")) :]))
    return f"tensorflow{moved[2:]}" if moved.partition(".")[0] == "tf" else moved


def test_migrating_in_two_steps_ends_as_migrating_straight_to_keras():
    differing = {}
    for name in tables.load("contrib"):
        if first := destination(name, "estimator"):
            is_reported = estimator_only_files().keys() & set(files_loaded_by(first))
            second = None if is_reported else destination(first, "keras")
            if second != destination(name, "keras"):
                differing[name] = second
    assert differing == {}
