"""The built-in application `fair_pools`: a short job behind a long one, in one FIFO pool and in two fair ones."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.scheduler.stage import POOL
from jobs.builtin import lesson_pools
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.pictures import attempts

TASK_SECONDS = 0.15
SHORT_JOB_ARRIVES = 2.5 * TASK_SECONDS
MOST_SLOTS = 8  # that it makes work for
WAYS = {
    "One FIFO pool": (lesson_pools.BOTH_JOBS, lesson_pools.BOTH_JOBS),
    "Two fair pools": (lesson_pools.LONG_JOB, lesson_pools.SHORT_JOB),
}


class Race(NamedTuple):
    tasks: list[tuple[str, str, float, float]]  # each one's job, slot, start and end
    long_seconds: float  # from when the job was submitted until it ended
    short_seconds: float


def run(sc: SparkContext, frames: Frames, long_job: int, short_job: int) -> Result:
    watch = Stopwatch()
    slots = min(sc.defaultParallelism, MOST_SLOTS)
    frames.begin("Start the runners")
    sc.range(slots, numSlices=slots).foreach(_work)
    frames.scene(arrival=SHORT_JOB_ARRIVES, long_tasks=long_job * slots, short_tasks=short_job * slots)
    races = {}
    for title, pools in WAYS.items():
        frames.begin(title)
        races[title] = race = _race(sc, title, pools, long_job * slots, short_job * slots)
        frames.add(title, **race._asdict())
    watch.lap("race")

    fifo, fair = races.values()
    rows = [[title, round(race.short_seconds, 2), round(race.long_seconds, 2)] for title, race in races.items()]
    return Result(
        facts={"short_job_seconds_with_fifo": rows[0][1], "with_fair_pools": rows[1][1]},
        details={"ways": [dict(zip(("way", "short_seconds", "long_seconds"), row)) for row in rows]},
        header=["way", "the short job's seconds", "the long job's seconds"],
        rows=rows,
        seconds=watch.seconds,
        notes=_notes(fifo, fair),
        bar_column=1,
    )


def _work(number: int) -> None:
    time.sleep(TASK_SECONDS)


def _race(sc: SparkContext, title: str, pools: tuple[str, str], long_tasks: int, short_tasks: int) -> Race:
    def job(name: str, pool: str, tasks: int, delay: float) -> float:
        time.sleep(delay)
        sc.setLocalProperty(POOL, pool)
        sc.setJobDescription(f"{title}: the {name} job")
        start = time.perf_counter()
        sc.range(tasks, numSlices=tasks).foreach(_work)
        return time.perf_counter() - start

    with attempts.watching(sc) as ran, ThreadPoolExecutor() as threads:
        long = threads.submit(job, "long", pools[0], long_tasks, 0)
        short = threads.submit(job, "short", pools[1], short_tasks, SHORT_JOB_ARRIVES)
        seconds = long.result(), short.result()
    first_set = min(attempt.task_set for attempt in ran)
    tasks = [("long" if each.task_set == first_set else "short", each.slot, each.started, each.ended) for each in ran]
    return Race(tasks, *seconds)


def _notes(fifo: Race, fair: Race) -> list[str]:
    notes = [
        f"Every task sleeps for {TASK_SECONDS} s. The slots are the cluster's own, so a gap is somebody else's task."
    ]
    if fair.short_seconds > fifo.short_seconds - TASK_SECONDS:
        notes.append(
            "The short job gained nothing from its pool. Other work may have been in its way, the long job may have "
            "been too short, or staff may have set the order between pools to FIFO."
        )
    return notes
