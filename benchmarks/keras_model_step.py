"""Compare the CPU training step of the BERT that --keras-model writes with the original's.

    python benchmarks/keras_model_step.py --baseline-python TF_1_15_PYTHON --keras-python PYTHON

The original runs unchanged on TensorFlow 1.15, and migrated on the keras target. The three
programs take turns step by step, so that other load on the machine falls on all alike.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from keras_step import Program, download, take_turns

# The same sizes, batches and optimizer settings as the original's.
DRIVER = """
import json, resource, sys, time
import keras, numpy as np
import bert_keras

BATCH, LENGTH, MASKED = 4, 128, 20


class Clock(keras.callbacks.Callback):
    wall = cpu = 0

    def on_train_batch_end(self, batch, logs):
        float(logs["loss"])  # The step is over only when its result is there.
        print(json.dumps({
            "wall": time.perf_counter() - self.wall,
            "cpu": time.process_time() - self.cpu,
        }), flush=True)
        self.model.stop_training = not sys.stdin.readline()
        self.wall, self.cpu = time.perf_counter(), time.process_time()


rows = 1000 * BATCH
ids = lambda length, limit: np.random.randint(limit, size=(rows, length), dtype="int32")
features = {
    "input_ids": ids(LENGTH, 30522), "input_mask": ids(LENGTH, 1) + 1,
    "segment_ids": ids(LENGTH, 2), "masked_lm_positions": ids(MASKED, LENGTH),
    "masked_lm_ids": ids(MASKED, 30522), "masked_lm_weights": np.ones((rows, MASKED), "float32"),
    "next_sentence_labels": ids(1, 2),
}
optimizer = keras.optimizers.AdamW(1e-4, weight_decay=0.01, epsilon=1e-6, global_clipnorm=1.0)
optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
model = bert_keras.build()
model.compile(optimizer)
model.fit(features, batch_size=BATCH, callbacks=[Clock()], verbose=0)
print(json.dumps({"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
"""


def convert(folder: Path, python: str) -> None:
    """Migrate the folder, and write its model as bert_keras.py."""
    options = ["--target", "keras", "--in-place", "--python", python, "--smoke", "main.py"]
    options += ["--smoke-stages", "keras_model", "--keras-model", "bert_keras.py"]
    migrate = [sys.executable, "-m", "tpumigrate", ".", *options]
    done = subprocess.run(migrate, cwd=folder, capture_output=True, text=True)
    if not (folder / "bert_keras.py").exists():
        sys.exit(done.stderr)
    (folder / "fit.py").write_text(DRIVER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-python", required=True)
    parser.add_argument("--keras-python", required=True)
    parser.add_argument("--steps", type=int, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        original, migrated = (download(Path(scratch, name)) for name in ("original", "migrated"))
        convert(migrated.parent, args.keras_python)
        programs = [
            Program(args.baseline_python, original),
            Program(args.keras_python, migrated),
            Program(args.keras_python, migrated.with_name("fit.py")),
        ]
        old, trainer, new = take_turns(programs, args.steps)
    print("| | Original | Keras model | Against the original | Against the keras target |")
    print("|---|---|---|---|---|")
    for name in old:
        figures = (old[name], new[name], new[name] / old[name], new[name] / trainer[name])
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
