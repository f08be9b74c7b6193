"""The timeline: a lane for each slot, with a bar for each task."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Max, Min, QuerySet

from engine.core.units import format_duration

LEFT, WIDTH, LANE, TOP = 130, 940, 36, 6
MAX_BARS = 600  # past this, a bar is one stage's tasks on one slot
COLOURS = 6


class Bar(NamedTuple):
    x: float
    y: int
    width: float
    stage: int
    kind: str
    title: str


class Timeline(NamedTuple):
    lanes: list[tuple[str, int]]
    bars: list[Bar]
    ticks: list[tuple[float, str]]
    height: int
    is_merged: bool
    playhead: float | None


def draw(tasks: QuerySet, start: float, end: float, moment: float | None = None) -> Timeline:
    """With a moment, only what had happened by then."""
    spans: Sequence[tuple] = tasks.values_list("slot", "stage", "started", "ended", "state", "partition")[
        : MAX_BARS + 1
    ]
    if is_merged := len(spans) > MAX_BARS:
        merged = tasks.values("slot", "stage").annotate(
            first=Min("started"), last=Max("ended"), count=Count("partition")
        )
        spans = [
            (*row[:4], "succeeded", row[4])
            for row in merged.values_list("slot", "stage", "first", "last", "count")[:MAX_BARS]
        ]
    lanes = {slot: TOP + index * LANE for index, slot in enumerate(sorted({span[0] for span in spans}))}
    length, now = max(end - start, 1e-6), end if moment is None else moment

    def x(time: float) -> float:
        return round(LEFT + WIDTH * min(1, max(0, (time - start) / length)), 1)

    bars = []
    for slot, stage, started, ended, state, number in spans:
        if started <= now:
            what = f"{number:,} tasks" if is_merged else f"partition {number}: {state}"
            kind = f"colour-{stage % COLOURS}" if state in ("succeeded", "running", "suspended") else "lost"
            width = max(1.5, round(x(min(now, ended or end)) - x(started), 1))
            bars.append(
                Bar(
                    x(started),
                    lanes[slot],
                    width,
                    stage,
                    kind,
                    f"Stage {stage}, {what}, {format_duration((ended or end) - started)}",
                )
            )
    ticks = [(x(start + length * step / 4), format_duration(length * step / 4)) for step in range(5)]
    return Timeline(
        list(lanes.items()), bars, ticks, TOP + LANE * len(lanes), is_merged, None if moment is None else x(moment)
    )
