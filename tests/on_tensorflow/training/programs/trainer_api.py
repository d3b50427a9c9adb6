"""The trainer's classes under the names that the scenarios use."""

import types

from tpumigrate.templates.support import training

api = types.SimpleNamespace(
    **{name: getattr(training, name) for name in training.__all__},
    Estimator=training.Trainer,
    EstimatorSpec=training.StepSpec,
    TPUEstimator=training.TPUTrainer,
    TPUEstimatorSpec=training.TPUStepSpec,
)
