"""The geometry of the smoke run's plots, which the template draws as SVG."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tpumigrate.engine.smoke_result import Loss, VariableDifference

LEFT, RIGHT, TOP, BOTTOM = 76, 384, 12, 152
_MOST_STEP_LABELS = 8
_SMALLEST_EXPONENT = -10  # the bars run from 1e-10 to 1

Point = tuple[float, float]


class Chart(NamedTuple):
    call: str
    losses: list[Loss]
    before: list[Point]
    after: list[Point]
    x_labels: list[tuple[float, int]]
    y_labels: list[tuple[float, str]]


def charts(losses: Sequence[Loss]) -> Iterator[Chart]:
    """One for each call. A loss that is not finite has no point; the table beside it shows it."""
    for call in dict.fromkeys(loss.call for loss in losses):
        yield _chart(call, [loss for loss in losses if loss.call == call])


def _chart(call: str, losses: list[Loss]) -> Chart:
    before = _finite({loss.step: loss.before for loss in losses})
    after = _finite({loss.step: loss.after for loss in losses})
    values, steps = [*before.values(), *after.values()] or [0], [loss.step for loss in losses]
    # A range of at least 1% keeps rounding errors from looking like a trend.
    middle = (min(values) + max(values)) / 2
    reach = max((max(values) - min(values)) * 0.6, abs(middle) * 0.005) or 1
    first, last = min(steps), max(steps)

    def x(step: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * (step - first + 0.5) / (last - first + 1), 1)

    def y(value: float) -> float:
        return round((TOP + BOTTOM) / 2 - (BOTTOM - TOP) / 2 * (value - middle) / reach, 1)

    return Chart(
        call,
        losses,
        before=[(x(step), y(value)) for step, value in before.items()],
        after=[(x(step), y(value)) for step, value in after.items()],
        x_labels=[(x(step), step) for step in steps[:: math.ceil(len(steps) / _MOST_STEP_LABELS)]],
        y_labels=[(y(v), f"{v:.4g}") for v in (middle + reach * k / 1.2 for k in (-1, 0, 1))],
    )


def _finite(by_step: dict[int, float | None]) -> dict[int, float]:
    return {step: v for step, v in by_step.items() if v is not None and math.isfinite(v)}


def worst_first(variables: Sequence[VariableDifference]) -> list[VariableDifference]:
    return sorted(variables, key=lambda v: (v.matches, -_size(v.largest_difference), v.name))


def bar_length(difference: float | None) -> float:
    """In percent, on a logarithmic scale."""
    if difference == 0:
        return 0
    return round(100 * min(1, max(0.01, 1 - math.log10(_size(difference)) / _SMALLEST_EXPONENT)), 1)


def _size(difference: float | None) -> float:
    return math.inf if difference is None or math.isnan(difference) else difference
