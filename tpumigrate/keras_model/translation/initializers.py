"""Give each variable the Keras initializer that draws from the same distribution."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tpumigrate.keras_model.graph.nodes import Variable, leaves, rounded
from tpumigrate.keras_model.graph.traces import frozen
from tpumigrate.keras_model.translation.code import Construction

UNKNOWN = "glorot_uniform"
_MAX_LISTED_VALUES = 32
_DIGITS = 6  # That a setting is written with.
_NAMED = {
    (1.0, "fan_avg", "uniform"): "glorot_uniform",
    (1.0, "fan_avg", "truncated_normal"): "glorot_normal",
    (2.0, "fan_in", "uniform"): "he_uniform",
    (2.0, "fan_in", "truncated_normal"): "he_normal",
    (1.0, "fan_in", "uniform"): "lecun_uniform",
    (1.0, "fan_in", "truncated_normal"): "lecun_normal",
}
# The standard deviation of each standard distribution, and VarianceScaling's name for it.
_DEVIATIONS = {
    "uniform": (math.sqrt(1 / 12), "uniform"),
    "normal": (1.0, "untruncated_normal"),
    "truncated_normal": (0.87962566103423978, "truncated_normal"),
}


def choose(variables: Iterable[Variable]) -> None:
    """Of the initializers that fit a variable, take the one that fits most of the others too."""
    fitting = {variable: list(_candidates(variable)) for variable in variables}
    votes = Counter(_identity(each) for candidates in fitting.values() for each in candidates)

    def support(candidate: Any) -> int:
        """Some odd scale fits any one variable, and by chance two."""
        scale = candidate.arguments.get("scale", 1) if isinstance(candidate, Construction) else 1
        count = votes[_identity(candidate)]
        return count if count > 2 or scale == rounded(scale, 2) else 0

    for variable, candidates in fitting.items():
        variable.initializer = max(candidates, key=support, default=None)


def _identity(initializer: Any) -> Any:
    return initializer.identity if isinstance(initializer, Construction) else initializer


def _candidates(variable: Variable) -> Iterator[Any]:
    """The most usual first."""
    initial = variable.initial
    if initial["kind"] == "constant":
        value = frozen(initial["value"])
        if value in (0, 1):
            yield "ones" if value else "zeros"
        elif len([*leaves(value)]) <= _MAX_LISTED_VALUES:
            yield Construction("initializers.Constant", {"value": value})
    elif initial["kind"] == "orthogonal":
        gain = rounded(initial["scale"], _DIGITS)
        yield Construction("initializers.Orthogonal", {"gain": gain}, {"gain": 1.0})
    elif initial["kind"] in _DEVIATIONS:
        scaled = list(_variance_scalings(variable))
        yield from (name for settings, name in _NAMED.items() if settings in scaled)
        yield plain(variable)
        names = ("scale", "mode", "distribution")
        for settings in scaled:
            arguments = dict(zip(names, settings, strict=True))
            yield Construction("initializers.VarianceScaling", arguments, _SCALING_DEFAULTS)


_SCALING_DEFAULTS = {"scale": 1.0, "mode": "fan_in", "distribution": "truncated_normal"}


def plain(variable: Variable) -> Any:
    """An initializer that does not look at the shape, for a weight that Keras lays out anew."""
    initial = variable.initial
    if initial["kind"] not in _DEVIATIONS:
        return variable.initializer
    scale, shift = initial["scale"], initial["shift"]
    if initial["kind"] == "uniform":
        bounds = {"minval": rounded(shift, _DIGITS), "maxval": rounded(shift + scale, _DIGITS)}
        return Construction("initializers.RandomUniform", bounds)
    name = "RandomNormal" if initial["kind"] == "normal" else "TruncatedNormal"
    arguments = {"mean": rounded(shift, _DIGITS), "stddev": rounded(scale, _DIGITS)}
    return Construction(f"initializers.{name}", arguments, {"mean": 0.0, "stddev": None})


def _variance_scalings(variable: Variable) -> Iterator[tuple[float, str, str]]:
    initial, shape = variable.initial, variable.shape
    mean = initial["shift"] + (initial["scale"] / 2 if initial["kind"] == "uniform" else 0)
    if abs(mean) > 1e-6 * initial["scale"] or not shape:
        return
    deviation, distribution = _DEVIATIONS[initial["kind"]]
    field = math.prod(shape[:-2])
    fan_in, fan_out = field * shape[-2:][0], field * shape[-1]
    fans = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}
    for mode, fan in fans.items():
        yield rounded((deviation * initial["scale"]) ** 2 * fan, 4), mode, distribution


def regularizer(variable: Variable) -> Construction | None:
    factors = dict(sorted(variable.penalties.items()))
    return Construction(f"regularizers.{''.join(factors).upper()}", factors) if factors else None
