"""Compare BERT's CPU step time and peak memory on the keras target with the estimator target's.

    python benchmarks/keras_step.py --estimator-python TF_2_15_PYTHON --keras-python TF_2_22_PYTHON

The released BERT package is migrated once for each target. The two then take turns, so that other
load on the machine falls on both alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BERT = "bert-tensorflow==1.0.1"

# TensorFlow 1 code, migrated along with the package. The model is BERT-Medium: 41M parameters.
DRIVER = """
import json, resource, sys, tempfile, time
import tensorflow as tf
from bert import modeling, run_pretraining

STEPS, WARM_UP, BATCH, LENGTH, MASKED = int(sys.argv[1]), 3, 4, 128, 20
marks = []


class Clock(tf.train.SessionRunHook):
    def after_run(self, run_context, run_values):
        marks.append((time.perf_counter(), time.process_time()))


def examples(params):
    def ids(length, limit):
        return tf.random_uniform([BATCH, length], 0, limit, tf.int32)

    return tf.data.Dataset.range(1).repeat().map(lambda _: {
        "input_ids": ids(LENGTH, 30522), "input_mask": ids(LENGTH, 1) + 1,
        "segment_ids": ids(LENGTH, 2), "masked_lm_positions": ids(MASKED, LENGTH),
        "masked_lm_ids": ids(MASKED, 30522), "masked_lm_weights": tf.ones([BATCH, MASKED]),
        "next_sentence_labels": ids(1, 2),
    })


config = modeling.BertConfig(30522, 512, 8, 8, 2048)
model_fn = run_pretraining.model_fn_builder(config, None, 1e-4, 1000, 10, False, False)
with tempfile.TemporaryDirectory() as folder:
    model = tf.contrib.tpu.TPUEstimator(
        model_fn, config=tf.contrib.tpu.RunConfig(model_dir=folder), use_tpu=False,
        train_batch_size=BATCH,
    )
    model.train(examples, steps=WARM_UP + STEPS, hooks=[Clock()])
(wall, cpu), (last_wall, last_cpu) = marks[WARM_UP - 1], marks[-1]
print(json.dumps({
    "wall seconds per step": (last_wall - wall) / STEPS,
    "CPU seconds per step": (last_cpu - cpu) / STEPS,
    "CPU seconds to the first step's end": marks[0][1],
    "peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
}))
"""


def prepare(folder: Path, target: str) -> Path:
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", folder, BERT], check=True, capture_output=True)
    (folder / "main.py").write_text(DRIVER)
    migrate = [sys.executable, "-m", "tpumigrate", "--target", target, "--in-place", "."]
    done = subprocess.run(migrate, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:  # 1 is for findings, which are in scripts that are not used here
        sys.exit(done.stderr)
    return folder / "main.py"


def measure(python: str, script: Path, steps: int) -> dict[str, float]:
    done = subprocess.run([python, script, str(steps)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimator-python", required=True)
    parser.add_argument("--keras-python", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=6)
    args = parser.parse_args()
    pythons = {"estimator": args.estimator_python, "keras": args.keras_python}
    runs: dict[str, list[dict[str, float]]] = {target: [] for target in pythons}
    with tempfile.TemporaryDirectory() as scratch:
        scripts = {target: prepare(Path(scratch, target), target) for target in pythons}
        for _ in range(args.rounds):
            for target, python in pythons.items():
                runs[target].append(measure(python, scripts[target], args.steps))
                print(target, runs[target][-1], file=sys.stderr)
    print("| Median | estimator | keras | Ratio |\n|---|---|---|---|")
    for name in runs["keras"][0]:
        old, new = (statistics.median(run[name] for run in runs[target]) for target in pythons)
        print(f"| {name} | {old:.2f} | {new:.2f} | {new / old:.2f} |")


if __name__ == "__main__":
    main()
