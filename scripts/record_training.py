"""Record what Estimator does in the trainer's test scenarios. Run it on TensorFlow 1.15."""

import json
import runpy
import shutil
import tempfile
import types
from pathlib import Path

import tensorflow as tf

TESTS = Path(__file__).resolve().parent.parent / "tests"
RECORDED = TESTS / "recorded" / "training"


def main() -> None:
    program = runpy.run_path(str(TESTS / "on_tensorflow/training/programs/scenarios.py"))
    estimator = tf.estimator
    modules = [estimator.tpu, estimator.export, estimator.inputs, estimator.experimental, estimator]
    names = {name: value for module in modules for name, value in vars(module).items()}
    api = types.SimpleNamespace(**names, TPURunConfig=estimator.tpu.RunConfig)
    # As on a TPU. Reference variables would leave the results to a race.
    tf.enable_resource_variables()
    results = {}
    for name, scenario in program["SCENARIOS"].items():
        with tempfile.TemporaryDirectory() as folder:
            results[name] = program["plain"](scenario(api, folder))
    lines = [f" {json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
    (RECORDED / "scenarios.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    # A checkpoint from which the trainer must go on as Estimator did.
    with tempfile.TemporaryDirectory() as folder:
        model = program["tpu_model"](api, program["classifier"](api), folder)
        model.train(program["rows"], steps=7)
        for pattern in ("model.ckpt-7.index", "model.ckpt-7.data*", "checkpoint"):
            for path in Path(folder).glob(pattern):
                shutil.copyfile(path, RECORDED / path.name)


if __name__ == "__main__":
    main()
