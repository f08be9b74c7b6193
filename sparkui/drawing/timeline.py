"""The timeline: a lane for each slot, with a bar for each task."""

from typing import NamedTuple

from django.db.models import Count, Max, Min, QuerySet

from engine.core.units import format_duration
from jobs.models import TaskAttempt

# In pixels.
LEFT = 130
WIDTH = 940
LANE = 36
TOP = 6

MAX_BARS = 600  # past this, a bar is one stage's tasks on one slot
COLOURS = 6


class Span(NamedTuple):
    """What a bar stands for."""

    slot: str
    stage: int
    started: float
    ended: float | None
    state: str
    description: str


class Bar(NamedTuple):
    x: float
    y: int
    width: float
    stage: int
    kind: str  # its CSS class
    title: str


class Timeline(NamedTuple):
    lanes: list[tuple[str, int]]  # each slot's name and y
    bars: list[Bar]
    ticks: list[tuple[float, str]]
    height: int
    is_merged: bool
    playhead: float | None


def draw(tasks: QuerySet[TaskAttempt], start: float, end: float, moment: float | None = None) -> Timeline:
    """With a moment, only what had happened by then is drawn."""
    spans = _task_spans(tasks)
    is_merged = len(spans) > MAX_BARS
    if is_merged:
        spans = _merged_spans(tasks)
    slots = sorted({span.slot for span in spans})
    lanes = {slot: TOP + index * LANE for index, slot in enumerate(slots)}
    length = max(end - start, 1e-6)
    now = end if moment is None else moment

    def x(time: float) -> float:
        return round(LEFT + WIDTH * min(1, max(0, (time - start) / length)), 1)

    def bar(span: Span) -> Bar:
        ended = span.ended or end
        went_well = span.state in ("succeeded", "running", "suspended")
        return Bar(
            x=x(span.started),
            y=lanes[span.slot],
            width=max(1.5, round(x(min(now, ended)) - x(span.started), 1)),
            stage=span.stage,
            kind=f"colour-{span.stage % COLOURS}" if went_well else "lost",
            title=f"Stage {span.stage}, {span.description}, {format_duration(ended - span.started)}",
        )

    tick_times = [length * quarter / 4 for quarter in range(5)]
    return Timeline(
        lanes=list(lanes.items()),
        bars=[bar(span) for span in spans if span.started <= now],
        ticks=[(x(start + seconds), format_duration(seconds)) for seconds in tick_times],
        height=TOP + LANE * len(lanes),
        is_merged=is_merged,
        playhead=None if moment is None else x(moment),
    )


def _task_spans(tasks: QuerySet[TaskAttempt]) -> list[Span]:
    """One for each task, up to one more than can be drawn."""
    rows = tasks.values_list("slot", "stage", "started", "ended", "state", "partition")[: MAX_BARS + 1]
    return [
        Span(slot, stage, started, ended, state, f"partition {partition}: {state}")
        for slot, stage, started, ended, state, partition in rows
    ]


def _merged_spans(tasks: QuerySet[TaskAttempt]) -> list[Span]:
    """One for each stage on each slot."""
    groups = tasks.values("slot", "stage").annotate(first=Min("started"), last=Max("ended"), count=Count("partition"))
    rows = groups.values_list("slot", "stage", "first", "last", "count")[:MAX_BARS]
    return [Span(slot, stage, first, last, "succeeded", f"{count:,} tasks") for slot, stage, first, last, count in rows]
