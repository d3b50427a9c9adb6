"""Load a checkpoint of TensorFlow 1.15 into a generated module, compare, and train a little."""

import importlib
import json
import sys

import keras
import numpy as np

name, folder = sys.argv[1:]
with open(f"{folder}/values.json") as file:
    recorded = json.load(file)
features = {key: np.array(*value) for key, value in recorded["features"].items()}
labels = np.array(recorded["labels"])
module = importlib.import_module(name)
model = module.build()
assert module.load_checkpoint(model, folder) == []

outputs = model.predict_on_batch(features)
for key, expected in recorded["predictions"].items():
    np.testing.assert_allclose(outputs[key], expected, rtol=1e-5, atol=1e-5, err_msg=key)
model.compile(keras.optimizers.SGD(0.02))
np.testing.assert_allclose(model.test_on_batch(features, labels), recorded["loss"], atol=1e-5)
if "logits" in recorded["predictions"]:  # For one of the programs: it takes long to compile.
    model.fit(features, labels, epochs=20, verbose=0)
    assert model.test_on_batch(features, labels) < recorded["loss"]
print(keras.backend.backend())
