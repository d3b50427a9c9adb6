"""See through batches that input_fn packs for a TPU's infeed, with their rows on the last axis.

model_fn unpacks them first thing. The Keras model takes them unpacked, as for prediction.
"""

from __future__ import annotations

from typing import Any

from .original import Built


def unpacked(built: Built, batch_size: int) -> dict[str, Any]:
    """For each packed input, the tensor in which it first has its rows on the first axis."""
    found = {}
    for name, tensor in built.fed.items():
        while tensor is not None and not _has_rows(tensor, batch_size):
            moves = [op for op in tensor.consumers() if op.type in ("Reshape", "Transpose")]
            tensor = moves[0].outputs[0] if len(moves) == 1 else None
        if tensor is not None and tensor is not built.fed[name]:
            found[name] = tensor
    return found


def _has_rows(tensor: Any, batch_size: int) -> bool:
    return bool(tensor.shape.rank) and tensor.shape.as_list()[0] == batch_size
