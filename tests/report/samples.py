"""Results to draw. The smoke run's figures are made up, to reach every part of the page."""

from tpumigrate import Settings, migrate_tree
from tpumigrate.engine.smoke_result import (
    Comparison,
    Failure,
    HeldBack,
    KerasModel,
    Loss,
    Parity,
    SmokeResult,
    Stage,
    VariableDifference,
)
from tpumigrate.output.result import Result

MARKUP = "</pre><script>document.title = 'ran'</script><img src=x><b>"


def result_for(folder, smoke=None, **settings):
    chosen = Settings(**settings)
    return Result(migrate_tree(folder, chosen), chosen, "diff", ".", smoke=smoke)


def smoke_with(*statuses):
    names = ("cpu_run", "tpu_dry_run", "parity")
    return SmokeResult("train.py", tuple(map(Stage, names, statuses, "abc")))


FAILED_PARITY = SmokeResult(
    f"train.py {MARKUP}",
    (Stage("cpu_run", "passed", MARKUP), Stage("parity", "failed", MARKUP, repeat=MARKUP)),
    parity=Parity(
        losses=(
            Loss("train", 1, 2.0, 2.0),
            Loss("train", 2, 1.5, 1.0),
            Loss("train", 3, float("nan"), 0.5),
            Loss(MARKUP, 1, None, 0.0),
        ),
        variables=(
            VariableDifference("same", (2,), (2,), 0.0, True),
            VariableDifference("close", (), (), 1e-7, True),
            VariableDifference("far", (2,), (2,), 0.25, False),
            VariableDifference(MARKUP, (2,), None, None, False),
        ),
        pinned=(MARKUP,),
        tolerance=1e-5,
    ),
    held_back=(HeldBack("command", f"remove {MARKUP}", "train.py", 3),),
    notes=(MARKUP,),
    made_up=(MARKUP,),
    scratch=MARKUP,
    failure=Failure("parity", MARKUP, "train.py", 3, source=MARKUP, hint=MARKUP),
    keras_model=KerasModel(
        "model.py",
        written=False,
        lines=120,
        variables=9,
        keras="3.0.0",
        comparisons=(
            Comparison("outputs", "float32", 2e-7, "predictions/logits", 1e-5, True),
            Comparison("gradients", "float64", 0.5, MARKUP, 1e-5, False),
        ),
        differences=(MARKUP,),
    ),
    log=f"first line\n{MARKUP}\n",
)
