"""One pool's fair share against what it really got, over the last two minutes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jobs.scheduling.shares import SAMPLES_KEPT

WIDTH, HEIGHT = 240, 44
SMOOTHING = 3  # samples, since on few slots a share is kept by taking turns


class Chart(NamedTuple):
    actual: str
    fair: str
    latest: float


def draw(pool: str, samples: Sequence[dict[str, Any]], now: float, slots: int) -> Chart:
    actual: list[tuple[float, float]] = []
    fair: list[tuple[float, float]] = []
    window: list[tuple[float, float]] = []
    previous = 0.0
    for sample in samples:
        if (seconds := sample["time"] - previous) > 3:  # the cluster was idle
            for line in (actual, fair):
                line += [(previous, 0), (sample["time"] - 1, 0)]
            seconds, window = 1, []
        window, previous = [*window, (sample["spent"].get(pool, 0), seconds)][-SMOOTHING:], sample["time"]
        actual.append((previous, sum(spent for spent, _ in window) / max(1e-3, sum(span for _, span in window))))
        fair.append((previous, sample["fair"].get(pool, 0)))

    def points(line: list[tuple[float, float]]) -> str:
        places = ((max(0, 1 - (now - time) / SAMPLES_KEPT), min(1, value / max(1, slots))) for time, value in line)
        return " ".join(f"{across * WIDTH:.1f},{HEIGHT - 2 - up * (HEIGHT - 4):.1f}" for across, up in places)

    return Chart(points([*actual, (previous, 0)]), points(fair), actual[-1][1] if now - previous < 3 and actual else 0)
