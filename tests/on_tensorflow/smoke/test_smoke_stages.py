"""What the fake TPU does with each way of training."""

import shutil

import numpy as np
import pytest

from tests.helpers import migrate_in_place, write_tree
from tests.smoke.harness import RUN_EACH_SCRIPT, by_script, needs_namespaces, run_script, succeeded

pytestmark = needs_namespaces


def of_kind(events, kind, key):
    return [event[key] for event in events if event["event"] == kind]


def test_models_on_a_fake_tpu(tmp_path, migrated_programs, target):
    migrated_programs(tmp_path, "linear.py", "session_loop.py")
    cases = ["until", "poll", "nan", "half_summed", "py_func", "outside", "everything"]
    command = "main.py session_loop.py " + " ".join(f"'linear.py {case}'" for case in cases)
    run = run_script(tmp_path, RUN_EACH_SCRIPT, command=command, mode="graph")
    scripts = by_script(run, "error", "note", "step", "built")
    events = {command.split()[-1]: found for command, found in scripts.items()}
    errors = {case: "".join(of_kind(found, "error", "text")) for case, found in events.items()}

    assert "the loss is nan at step 1" in errors.pop("nan")
    assert "without a sum across cores" in errors.pop("half_summed")
    assert "PyFunc" in errors.pop("py_func")
    # tpu_support's trainer cannot move ops off the TPU, and TPUEstimator can.
    assert ("PyFunc" in errors.pop("outside")) == (target == "keras")
    assert not any(errors.values()), errors

    assert of_kind(events["session_loop.py"], "step", "loss") == [1, 0.25, 0.0625]
    assert "weight 0.125" in run.log
    assert "script was ended" in of_kind(events["until"], "note", "text")[-1]
    assert "script was ended" in of_kind(events["poll"], "note", "text")[-1]
    kinds = [call.split()[0] for call in of_kind(events["everything"], "step", "call")]
    assert kinds == ["train"] * 3 + ["evaluate"] * 3 + ["predict"] * 3
    assert of_kind(events["everything"], "built", "cores") == [8, 8, 8]
    assert "Prediction was cut short" in of_kind(events["everything"], "note", "text")[0]


@pytest.mark.keras
def test_the_trainer_is_patched_through_a_forwarder_and_under_its_other_name(tmp_path, programs):
    own = {"setup.py": "", "tpu_support/__init__.py": "", "tpu_support/training/trainer.py": ""}
    project = write_tree(tmp_path / "project", own)
    for folder in ("a", "b"):
        (project / folder).mkdir()
        shutil.copy(programs / "linear.py", project / folder)
    migrate_in_place(project, target="keras")
    assert [path.name for path in (project / "b/tpumigrate_support").iterdir()] == ["__init__.py"]
    source = """
        import runpy, sys, tensorflow, tpu_support.training.trainer
        sys.path[0] = "b"
        runpy.run_path("b/linear.py")
        """
    run = succeeded(run_script(tmp_path, source, command="main.py train", mode="graph"))
    assert [event["event"] for event in run.events("built", "step")] == ["built", *["step"] * 3]


@pytest.fixture
def strategy_loop(programs):
    return (programs / "strategy_loop.py").read_text()


def test_a_strategy_runs_on_eight_cpus(tmp_path, strategy_loop):
    run = succeeded(run_script(tmp_path, strategy_loop, command="main.py fit"))
    assert "cores: 8 8\nsteps taken: 3" in run.log
    losses = of_kind(run.events("step"), "step", "loss")
    inputs, weights = np.c_[np.arange(32).reshape(16, 2) / 32, np.ones(16)], np.zeros(3)
    for loss in losses[:3]:
        errors = inputs @ weights - 1
        assert loss == pytest.approx(np.mean(errors**2), abs=1e-5)
        weights -= 0.1 * 2 * errors @ inputs / 16
    assert len(losses) == 3 + 1 + 3


def test_a_strategy_is_traced_with_the_real_class(tmp_path, strategy_loop):
    source = strategy_loop + "print(step.get_concrete_function(batches).graph.as_graph_def())"
    run = succeeded(run_script(tmp_path, source, mode="graph"))
    assert of_kind(run.events("built"), "built", "call") == ["step", "many_steps"]
    assert 'op: "TPUReplicateMetadata"' in run.log


def test_a_strategys_step_is_compiled_with_xla(tmp_path, strategy_loop):
    run = run_script(tmp_path, strategy_loop, command="main.py py_function", mode="xla")
    (error,) = run.events("error")
    assert "EagerPyFunc" in error["text"]
    assert "tf.py_function" in strategy_loop.splitlines()[error["frames"][0][1] - 1]
