"""Take model_fn from the script's first call of its trainer, and trace it in every mode."""

from __future__ import annotations

import json
import os
import traceback
from typing import Any, NoReturn

from .. import calls
from ..config import Config
from ..model_fn import MODES
from ..stack import is_own_file
from ..step_limit import ScriptEnded
from . import files, reference
from .original import ModeRefused, Original
from .tracing import trace

# What differs between them follows the batch size. They are even, for models that halve a batch,
# and no usual size of anything else.
TRACED_BATCH_SIZES = (22, 26)
CHECKED_BATCH_SIZE = 4


def convert(call: calls.Call, trainer: Any, input_fn: Any) -> NoReturn:
    original, folder = Original(call, trainer, input_fn), call.harness.config.scratch
    original.read_shapes((*TRACED_BATCH_SIZES, CHECKED_BATCH_SIZE))
    traces = {original.mode: [trace(original, original.mode, n, {}) for n in TRACED_BATCH_SIZES]}
    unpacked = [
        {name: shape for name, (_, shape) in each["unpacked"].items()}
        for each in traces[original.mode]
    ]
    refused, failed_at = {}, {}
    for mode in MODES.values():
        if mode in traces:
            continue
        shapes = unpacked if mode == MODES["predict"] else [{}, {}]
        try:
            traces[mode] = [
                trace(original, mode, *each) for each in zip(TRACED_BATCH_SIZES, shapes)
            ]
        except ModeRefused as error:
            traceback.print_exc()
            refused[mode] = str(error)
            failed_at[mode] = _unintended_at(error.__cause__, call.harness.config)
    with open(os.path.join(folder, files.TRACES), "w") as file:
        json.dump({"traces": traces, "refused_modes": refused, "failed_at": failed_at}, file)
    reference.record(original, traces, CHECKED_BATCH_SIZE, folder)
    raise ScriptEnded("")


def _unintended_at(error: Any, config: Config) -> tuple[str, int | None] | None:
    """The user's last line, unless it raises the error itself and so explains it."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_own_file(frame.filename, config):
            is_meant = (frame.line or "").startswith("raise ")
            return None if is_meant else (frame.filename, frame.lineno)
    return None
