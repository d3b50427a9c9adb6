"""The settings that the smoke runner passes to the instrumented process."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field

CONFIG_VARIABLE = "TPUMIGRATE_SMOKE_CONFIG"
TOLERANCE = 1e-5


@dataclass
class Config:
    # cpu: run on the fake TPU. graph: build the real TPU graph. xla: compile a strategy's steps.
    # parity: run deterministically on one core, and save the variables.
    # trace: trace model_fn for a Keras model. check: check that model, and not the user's command.
    mode: str
    scratch: str
    root: str  # The real project folder.
    argv: list[str]  # The script, or -m and a module; then the arguments.
    steps: int
    nudge: float = 0.0  # In parity mode, move the weights by this share before the first step.
    made_up_data: bool = False  # Generate records where input files are missing.
    support_names: list[str] = field(default_factory=list)  # The support package's names.
    own_folders: list[str] = field(default_factory=list)  # The user's folders with such a name.
    float64: bool = False  # In trace mode, record all numbers in it, and not only some gradients.
    traced_in: str = ""  # In check mode, the scratch folder of the run that traced.


def load_config() -> Config:
    return Config(**json.loads(os.environ[CONFIG_VARIABLE]))
