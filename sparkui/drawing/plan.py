"""A query's plan as nested boxes: each step stands below the steps that feed it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jobs.models import Query, Stage


class Box(NamedTuple):
    operators: list[tuple[str, str]]  # each with its name and its details
    partitions: int
    is_shuffle: bool
    rows: int | None
    seconds: float | None
    stages: list[int]
    is_repeat: bool


def draw(query: Query, stages: Sequence[Stage]) -> list[Box | None]:
    """Flat, since templates do not recurse far: None opens a step, its inputs follow, and its box closes it."""
    steps = {step["id"]: step for step in query.steps}
    figures = {rdd: (rows, seconds) for rdd, rows, seconds in query.figures}
    stages_of: dict[int, list[int]] = {}
    for stage in stages:
        for rdd in stage.rdds if stage.state != "skipped" else ():
            stages_of.setdefault(rdd["id"], []).append(stage.number)
    seen: set[int] = set()

    def boxes(step: dict[str, Any]) -> Iterator[Box | None]:
        is_repeat = step["id"] in seen
        seen.add(step["id"])
        yield None
        for source in () if is_repeat else filter(None, map(steps.get, step["inputs"])):
            yield from boxes(source)
        operators = [(name, details) for name, _, details in (it.partition(": ") for it in step["operators"])]
        rows, seconds = figures.get(step["id"], (None, None))
        yield Box(
            operators, step["partitions"], step["is_shuffle"], rows, seconds, stages_of.get(step["id"], []), is_repeat
        )

    return list(boxes(query.steps[-1])) if query.steps else []
