"""Compare BERT's CPU step time and peak memory on the keras target with the estimator target's.

    python benchmarks/keras_step.py --estimator-python TF_2_15_PYTHON --keras-python TF_2_22_PYTHON

The released BERT package is migrated once for each target. Both programs then run, taking turns
step by step, so that other load on the machine falls on both alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BERT = "bert-tensorflow==1.0.1"
WARM_UP = 3

# TensorFlow 1 code, migrated along with the package. The model is BERT-Medium: 41M parameters.
DRIVER = """
import json, resource, sys, tempfile, time
import tensorflow as tf
from bert import modeling, run_pretraining

BATCH, LENGTH, MASKED = 4, 128, 20


class Clock(tf.train.SessionRunHook):
    # Waits for its turn. What happens between two steps counts towards the second.

    wall = cpu = 0

    def after_run(self, run_context, run_values):
        print(json.dumps({
            "wall": time.perf_counter() - self.wall,
            "cpu": time.process_time() - self.cpu,
        }), flush=True)
        if not sys.stdin.readline():
            run_context.request_stop()
        self.wall, self.cpu = time.perf_counter(), time.process_time()


def examples(params):
    rows = params["batch_size"]

    def ids(length, limit):
        return tf.random_uniform([rows, length], 0, limit, tf.int32)

    return tf.data.Dataset.range(1).repeat().map(lambda _: {
        "input_ids": ids(LENGTH, 30522), "input_mask": ids(LENGTH, 1) + 1,
        "segment_ids": ids(LENGTH, 2), "masked_lm_positions": ids(MASKED, LENGTH),
        "masked_lm_ids": ids(MASKED, 30522), "masked_lm_weights": tf.ones([rows, MASKED]),
        "next_sentence_labels": ids(1, 2),
    })


config = modeling.BertConfig(30522, 512, 8, 8, 2048)
model_fn = run_pretraining.model_fn_builder(config, None, 1e-4, 1000, 10, False, False)
with tempfile.TemporaryDirectory() as folder:
    model = tf.contrib.tpu.TPUEstimator(
        model_fn, config=tf.contrib.tpu.RunConfig(model_dir=folder), use_tpu=False,
        train_batch_size=BATCH,
    )
    model.train(examples, steps=10**6, hooks=[Clock()])
print(json.dumps({"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
"""


def download(folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", folder, BERT], check=True, capture_output=True)
    (folder / "main.py").write_text(DRIVER)
    return folder / "main.py"


def prepare(folder: Path, target: str) -> Path:
    script = download(folder)
    migrate = [sys.executable, "-m", "tpumigrate", "--target", target, "--in-place", "."]
    done = subprocess.run(migrate, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:  # 1 is for findings, which are in scripts that are not used here
        sys.exit(done.stderr)
    return script


class Program:
    """A running driver, which has done its first step."""

    def __init__(self, python: str, script: Path) -> None:
        self._log = script.with_suffix(".log")
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
            )
        self.steps = [self._read()]

    def step(self) -> None:
        assert self._process.stdin
        self._process.stdin.write(b"\n")
        self._process.stdin.flush()
        self.steps.append(self._read())

    def finish(self) -> dict[str, float]:
        assert self._process.stdin
        self._process.stdin.close()
        memory = self._read()["memory"]
        self._process.wait()
        timed = self.steps[WARM_UP:]
        return {
            "Median CPU seconds per step": statistics.median(step["cpu"] for step in timed),
            "Median wall seconds per step": statistics.median(step["wall"] for step in timed),
            "CPU seconds until the first step ends": self.steps[0]["cpu"],
            "Peak memory in MB, saving included": memory,
        }

    def _read(self) -> dict[str, float]:
        assert self._process.stdout
        return json.loads(self._process.stdout.readline() or sys.exit(self._log.read_text()))


def take_turns(programs: list[Program], steps: int) -> list[dict[str, float]]:
    """Each program's figures, from `steps` timed steps."""
    for _ in range(WARM_UP - 1 + steps):
        for program in programs:
            program.step()
    return [program.finish() for program in programs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimator-python", required=True)
    parser.add_argument("--keras-python", required=True)
    parser.add_argument("--steps", type=int, default=15)
    args = parser.parse_args()
    pythons = {"estimator": args.estimator_python, "keras": args.keras_python}
    with tempfile.TemporaryDirectory() as scratch:
        programs = [
            Program(python, prepare(Path(scratch, target), target))
            for target, python in pythons.items()
        ]
        old, new = take_turns(programs, args.steps)
    print("| | estimator | keras | Ratio |\n|---|---|---|---|")
    for name in old:
        print(f"| {name} | {old[name]:.2f} | {new[name]:.2f} | {new[name] / old[name]:.2f} |")


if __name__ == "__main__":
    main()
