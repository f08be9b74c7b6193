"""The built-in application `lineage`: it loses one of its own executors, and rebuilds only what that held."""

import signal
import time
from collections.abc import Iterable, Iterator
from functools import partial
from operator import add
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.lineage.taskcontext import current_task
from engine.scheduler.messages import BlockLost
from engine.storage.blocks import BlockId
from jobs.builtin.apps.wordcount import words_of
from jobs.builtin.inputs.base import Input
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.pictures import attempts

PAUSE = 0.2  # seconds, for each partition. It stands for work that is worth caching


class Partition(NamedTuple):
    state: str  # computed, cached, lost or rebuilt
    slot: str


class Count(NamedTuple):
    """One run of the word count."""

    title: str
    partitions: list[Partition]
    seconds: float
    words: int
    different_words: int

    @property
    def computed(self) -> int:
        return sum(partition.state != "cached" for partition in self.partitions)


def run(sc: SparkContext, frames: Frames, file: Input, partitions: int) -> Result:
    watch = Stopwatch()
    lines = file.lines(partitions)
    if lines.getNumPartitions() > partitions:
        lines = lines.coalesce(partitions)
    words = lines.flatMap(partial(words_of, True, 1))
    pairs = words.mapPartitions(_slowly_paired).cache()

    def count(title: str, explanation: str, if_computed: str = "computed") -> Count:
        frames.begin(title)
        counted = _count(title, pairs, if_computed)
        frames.add(title, explanation=explanation, **_as_frame(counted))
        return counted

    first = count(
        "Count the words", "Every partition is computed from the file, and the executor that did so caches it."
    )
    require(first.words, "The file has no words.")
    second = count("Count them again", "Every task starts from its cached partition. The file is not read.")

    frames.begin("Lose an executor")
    victim = _kill_an_executor(pairs)
    left = [Partition("lost" if each.slot == victim else "cached", each.slot) for each in second.partitions]
    # Kindling's blocks outlive their executor, so they are dropped as Spark's would be.
    for index, partition in enumerate(left):
        if partition.state == "lost":
            sc.runtime.tell(BlockLost(BlockId(pairs.id(), index)))
    explanation = "An executor's process is killed, and its cached partitions go with it. There is no copy of them."
    frames.add("Lose an executor", explanation=explanation, partitions=left, victim=victim)

    explanation = "The lineage says how each lost partition was made. Only those are computed again."
    third = count("Heal from the lineage", explanation, if_computed="rebuilt")
    watch.lap("lesson")

    counts = [first, second, third]
    is_same = (third.words, third.different_words) == (first.words, first.different_words)
    return Result(
        facts={
            "partitions": len(left),
            "lost": sum(partition.state == "lost" for partition in left),
            "rebuilt": third.computed,
            "same_answer": is_same,
        },
        details={"executor": victim, "words": third.words, "different_words": third.different_words},
        header=["job", "partitions computed", "seconds", "words"],
        rows=[[each.title, each.computed, round(each.seconds, 2), each.words] for each in counts],
        seconds=watch.seconds,
        notes=[f"The process that was killed was this application's own, on {victim}. Nobody else's work was touched."],
        bar_column=2,
    )


def _slowly_paired(words: Iterable[str]) -> Iterator[tuple[str, int]]:
    time.sleep(PAUSE)
    return ((word, 1) for word in words)


def _count(title: str, pairs: RDD, if_computed: str) -> Count:
    start = time.perf_counter()
    with attempts.watching(pairs.context) as ran:
        counts = pairs.reduceByKey(add, 2).values().stats()
    seconds = time.perf_counter() - start
    partitions = {}
    for attempt in ran:
        if attempt.metrics.get("blocks_computed"):
            partitions[attempt.partition] = Partition(if_computed, attempt.slot)
        elif attempt.metrics.get("blocks_read"):
            partitions[attempt.partition] = Partition("cached", attempt.slot)
    in_order = [partitions[index] for index in sorted(partitions)]
    return Count(title, in_order, seconds, round(counts.sum()), counts.count())


def _as_frame(count: Count) -> dict[str, object]:
    return {"partitions": count.partitions, "seconds": count.seconds, "words": count.words}


def _kill_an_executor(pairs: RDD) -> str:
    """A task kills the process that runs it, which is likely to be the one that holds partition 0. Returns its slot."""
    with attempts.watching(pairs.context) as ran:
        pairs.context.runJob(pairs, _die_at_first, [0])
    return ran[0].slot


def _die_at_first(records: Iterable[object]) -> list[object]:
    if current_task().identity.attempt == 0:
        signal.raise_signal(signal.SIGKILL)
    return []
