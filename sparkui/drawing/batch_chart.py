"""One figure of a stream's latest batches, as bars against a scale."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

WIDTH, HEIGHT, FEWEST_PLACES = 600, 100, 30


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
    top, step = _round_up(max(*values, least_top, limit * 1.1)), WIDTH / max(len(values), FEWEST_PLACES)
    bars = "".join(
        f"M{at * step:.1f} {HEIGHT}v{-HEIGHT * value / top:.1f}h{step * 0.85:.1f}V{HEIGHT}z"
        for at, value in enumerate(values)
    )
    line = f"{HEIGHT * (1 - limit / top):.1f}" if limit else ""
    return Chart(title, explanation, write(values[-1]), write(sum(values) / len(values)), write(top), bars, line)


def _round_up(value: float) -> float:
    unit = 10 ** math.floor(math.log10(value))
    return next(unit * factor for factor in (1, 1.5, 2, 3, 5, 10) if unit * factor >= value)
