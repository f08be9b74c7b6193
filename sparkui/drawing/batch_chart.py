"""One figure of a stream's latest batches, as bars against a scale."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

WIDTH = 600
HEIGHT = 100
FEWEST_PLACES = 30  # for bars, so that the first few are not drawn wide


class Chart(NamedTuple):
    title: str
    explanation: str
    latest: str
    mean: str
    top: str  # of the scale
    bars: str  # an SVG path
    limit: str  # the height of a line across it, if it has one


def draw(
    title: str,
    explanation: str,
    values: Sequence[float],
    write: Callable[[float], str],
    least_top: float,
    limit: float = 0,
) -> Chart:
    """`write` turns a value into text. The scale reaches at least `least_top`, and has a line at any `limit`."""
    top = _round_up(max(*values, least_top, limit * 1.1))
    step = WIDTH / max(len(values), FEWEST_PLACES)
    bars = "".join(
        f"M{index * step:.1f} {HEIGHT}v{-HEIGHT * value / top:.1f}h{step * 0.85:.1f}V{HEIGHT}z"
        for index, value in enumerate(values)
    )
    return Chart(
        title,
        explanation,
        latest=write(values[-1]),
        mean=write(sum(values) / len(values)),
        top=write(top),
        bars=bars,
        limit=f"{HEIGHT * (1 - limit / top):.1f}" if limit else "",
    )


def _round_up(value: float) -> float:
    unit = 10 ** math.floor(math.log10(value))
    return next(unit * factor for factor in (1, 1.5, 2, 3, 5, 10) if unit * factor >= value)
