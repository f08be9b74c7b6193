"""Two applications side by side: their stages, their time and the bytes that they moved."""

from typing import NamedTuple

from jobs.models import Application

STAGES_READ = 5_000
ROWS_SHOWN = 40


class Work(NamedTuple):
    """The stages that one line of the program made, added up."""

    name: str
    first_stage: int
    stages: int
    tasks: int
    task_seconds: float
    input_bytes: int
    shuffle_bytes: int


class Run(NamedTuple):
    application: Application
    lines: list[Work]
    total: Work
    jobs: int
    is_cut: bool  # it has more stages than were read


def run_of(application: Application) -> Run:
    stages = application.stage_set.exclude(state="skipped").order_by("number")
    rows = list(stages.values_list("name", "number", "succeeded", "metrics")[: STAGES_READ + 1])
    by_line: dict[str, list[Work]] = {}
    for name, number, tasks, metrics in rows[:STAGES_READ]:
        figures = [metrics.get(metric, 0) for metric in ("seconds", "input_bytes", "shuffle_write_bytes")]
        by_line.setdefault(name, []).append(Work(name, number, 1, tasks, *figures))
    lines = [_added(name, works) for name, works in by_line.items()]
    jobs = application.job_set.count()
    return Run(application, lines[:ROWS_SHOWN], _added("In all", lines), jobs, is_cut=len(rows) > STAGES_READ)


def _added(name: str, works: list[Work]) -> Work:
    return Work(
        name,
        first_stage=works[0].first_stage if works else 0,
        stages=sum(work.stages for work in works),
        tasks=sum(work.tasks for work in works),
        task_seconds=sum(work.task_seconds for work in works),
        input_bytes=sum(work.input_bytes for work in works),
        shuffle_bytes=sum(work.shuffle_bytes for work in works),
    )
