"""Take model_fn from the script's first call of its trainer, and trace it in every mode."""

from __future__ import annotations

import json
import os
import traceback
from typing import Any, NoReturn

from .. import calls
from ..model_fn import MODES
from ..step_limit import ScriptEnded
from . import files, reference
from .original import Original
from .tracing import trace

# Even, for models that split a batch in two. What differs between them follows the batch size.
TRACED_BATCH_SIZES = (6, 10)
CHECKED_BATCH_SIZE = 4


def convert(call: calls.Call, trainer: Any, input_fn: Any) -> NoReturn:
    original, folder = Original(call, trainer, input_fn), call.harness.config.scratch
    original.read_shapes((*TRACED_BATCH_SIZES, CHECKED_BATCH_SIZE))
    traces = {original.mode: [trace(original, original.mode, n, {}) for n in TRACED_BATCH_SIZES]}
    unpacked = [each["unpacked"] for each in traces[original.mode]]
    refused = {}
    for mode in MODES.values():
        if mode in traces:
            continue
        shapes = unpacked if mode == MODES["predict"] else [{}, {}]
        try:
            traces[mode] = [
                trace(original, mode, *each) for each in zip(TRACED_BATCH_SIZES, shapes)
            ]
        except Exception as error:  # Many a model_fn supports only some of the modes.
            traceback.print_exc()
            refused[mode] = str(error).partition("\n")[0] or type(error).__name__
    with open(os.path.join(folder, files.TRACES), "w") as file:
        json.dump({"traces": traces, "refused_modes": refused}, file)
    reference.record(original, traces, CHECKED_BATCH_SIZE, folder)
    raise ScriptEnded("")
