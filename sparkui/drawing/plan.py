"""A query's plan as nested boxes: each step stands below the steps that feed it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jobs.models import PlanStep, Query, Stage


class Box(NamedTuple):
    step: int
    has_own_rows: bool  # not if it runs as one with the step that it feeds
    operators: list[tuple[str, str]]  # each with its name and its details
    partitions: int
    is_shuffle: bool
    estimated_rows: int | None
    rows: int | None
    seconds: float | None
    changes: list[str]
    stages: list[int]
    is_repeat: bool  # it is drawn in full elsewhere, so its inputs are left out here


def draw(query: Query, stages: Sequence[Stage]) -> list[Box | None]:
    """The tree as a flat list, since templates cannot recurse far.

    Each step is written as None, then the steps that feed it, and then its own box.
    """
    steps = {step["id"]: step for step in query.steps}
    figures = {rdd: (rows, seconds) for rdd, rows, seconds in query.figures}
    stages_by_rdd = _stages_by_rdd(stages)
    last_step_of = {rdd_of(step): step["id"] for step in query.steps}
    seen: set[int] = set()

    def boxes(step: PlanStep) -> Iterator[Box | None]:
        is_repeat = step["id"] in seen
        seen.add(step["id"])
        yield None
        if not is_repeat:
            for input_id in step["inputs"]:
                if input_id in steps:
                    yield from boxes(steps[input_id])
        rows, seconds = figures.get(step["id"], (None, None))
        estimated_rows = step.get("estimated_rows")
        yield Box(
            step=step["id"],
            has_own_rows=last_step_of[rdd_of(step)] == step["id"],
            operators=[_name_and_details(operator) for operator in step["operators"]],
            partitions=step["partitions"],
            is_shuffle=step["is_shuffle"],
            estimated_rows=None if estimated_rows is None else math.ceil(estimated_rows),
            rows=rows,
            seconds=seconds,
            changes=step.get("changes", []),
            stages=stages_by_rdd.get(rdd_of(step), []),
            is_repeat=is_repeat,
        )

    return list(boxes(query.steps[-1])) if query.steps else []


def rdd_of(step: PlanStep) -> int:
    return step.get("rdd", step["id"])


def _stages_by_rdd(stages: Sequence[Stage]) -> dict[int, list[int]]:
    """The numbers of the stages that computed each RDD."""
    numbers: dict[int, list[int]] = {}
    for stage in stages:
        if stage.state != "skipped":
            for rdd in stage.rdds:
                numbers.setdefault(rdd["id"], []).append(stage.number)
    return numbers


def _name_and_details(operator: str) -> tuple[str, str]:
    name, _, details = operator.partition(": ")
    return name, details
