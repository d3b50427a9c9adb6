"""The files through which the tracing run, the converter and the checking run talk."""

TRACES = "traces.json"
MODULE = "module.py"
INTERFACE = (
    "interface.json"  # Which of the original's tensors the model takes and returns, and how.
)
EXPECTED = "expected.pickle"  # A batch, and what the original computes from it.
WEIGHTS = "weights"  # A checkpoint with random weights.
STEPPED = "stepped"  # Those weights, after one step of gradient descent at a rate of 1.
