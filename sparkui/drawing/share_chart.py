"""One pool's fair share against what it really got, over the last two minutes."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from jobs.scheduling.shares import SAMPLES_KEPT, Sample

WIDTH = 240
HEIGHT = 44
SMOOTHING = 3  # samples, since on few slots a share is kept by taking turns
IDLE_AFTER = 3  # seconds with no sample

Line = list[tuple[float, float]]  # times, each with a number of slots


class Chart(NamedTuple):
    actual: str  # the points of an SVG polygon
    fair: str
    latest: float  # slots


def draw(pool: str, samples: Sequence[Sample], now: float, slots: int) -> Chart:
    actual: Line = []
    fair: Line = []
    recent_spent: deque[float] = deque(maxlen=SMOOTHING)
    recent_seconds: deque[float] = deque(maxlen=SMOOTHING)
    previous_time = 0.0
    for sample in samples:
        time = sample["time"]
        seconds = time - previous_time
        if seconds > IDLE_AFTER:
            idle = [(previous_time, 0.0), (time - 1, 0.0)]
            actual += idle
            fair += idle
            seconds = 1
            recent_spent.clear()
            recent_seconds.clear()
        recent_spent.append(sample["spent"].get(pool, 0))
        recent_seconds.append(seconds)
        actual.append((time, sum(recent_spent) / max(1e-3, sum(recent_seconds))))
        fair.append((time, sample["fair"].get(pool, 0)))
        previous_time = time

    is_busy = actual and now - previous_time < IDLE_AFTER
    return Chart(
        actual=_points([*actual, (previous_time, 0)], now, slots),
        fair=_points(fair, now, slots),
        latest=actual[-1][1] if is_busy else 0,
    )


def _points(line: Line, now: float, slots: int) -> str:
    points = []
    for time, share in line:
        across = max(0, 1 - (now - time) / SAMPLES_KEPT)
        up = min(1, share / max(1, slots))
        points.append(f"{across * WIDTH:.1f},{HEIGHT - 2 - up * (HEIGHT - 4):.1f}")
    return " ".join(points)
