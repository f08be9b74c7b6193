"""What a tutor would say on seeing an application's stages: one sentence for each thing, with the line it concerns."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from engine.core.units import format_duration, format_size
from jobs.models import Stage

_CHEAP_TO_REPEAT = ("RangeRDD", "ParallelCollectionRDD", "ShuffledRDD", "EmptyRDD", "CheckpointRDD", "ExchangeRDD")


class Advice(NamedTuple):
    kind: str
    sentence: str
    file: str
    line: int
    stage: int
    rdd: int | None = None

    @property
    def place(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"


def advise(stages: Sequence[Stage]) -> list[Advice]:
    """A loop gets each piece of advice once."""
    ran = [stage for stage in stages if stage.state == "succeeded"]
    found: dict[tuple[str, str, int], Advice] = {}
    for advice in (*_repeated_work(ran), *(item for stage in ran for item in _of_stage(stage))):
        found.setdefault((advice.kind, advice.file, advice.line), advice)
    return list(found.values())[:20]


def _of_stage(stage: Stage) -> Iterator[Advice]:
    totals, tasks, place = Counter(stage.metrics), stage.succeeded, (stage.file, stage.line, stage.number)
    if tasks > 1:
        usual_time = (totals["seconds"] - totals["longest"]) / (tasks - 1)
        usual_read = (totals["shuffle_read_records"] - totals["most_read"]) / (tasks - 1)
        if totals["most_read"] > max(10_000, 5 * usual_read):
            sentence = f"One task read {totals['most_read']:,} records and the others about {usual_read:,.0f}"
            yield Advice("Skew", f"{sentence}, so combine or split the commonest keys before the shuffle.", *place)
        elif totals["longest"] > max(1, 5 * usual_time):
            sentence = (
                f"One task took {format_duration(totals['longest'])} and the others about {format_duration(usual_time)}"
            )
            yield Advice("Skew", f"{sentence}, so spread the work more evenly, as repartition() does.", *place)
    if tasks >= 200 and totals["seconds"] / tasks < 0.01:
        sentence = f"{tasks:,} tasks took about {totals['seconds'] / tasks * 1000:.1f} ms each"
        yield Advice("Tiny tasks", f"{sentence}, which is mostly overhead, so use fewer partitions.", *place)
    if totals["spill_bytes"]:
        sentence = f"{format_size(totals['spill_bytes'])} did not fit in memory and went to disk"
        yield Advice("Spill", f"{sentence}, so use more partitions, or shuffle less.", *place)
    for rdd in stage.rdds:
        if rdd["reduces_groups"]:
            sentence = "groupByKey shuffled every value for this line to total, which reduceByKey does first."
            yield Advice("Use reduceByKey", sentence, rdd["file"], rdd["line"], stage.number, rdd["id"])


def _computed(stage: Stage) -> Iterator[dict[str, Any]]:
    """Its RDDs, less those that are cached and those that only a cached one needs."""
    needed = {rdd["id"] for rdd in stage.rdds[-1:]}
    for rdd in reversed(stage.rdds):
        if rdd["id"] in needed and not rdd["level"]:
            needed.update(parent for parent, _ in rdd["parents"])
            yield rdd


def _repeated_work(stages: Sequence[Stage]) -> Iterator[Advice]:
    whole = [stage for stage in stages if stage.rdds and stage.tasks == stage.rdds[-1]["partitions"]]  # unlike take()
    computed = {rdd["id"]: (rdd, stage) for stage in whole for rdd in _computed(stage)}
    times = Counter(rdd["id"] for stage in whole for rdd in _computed(stage))
    # Caching the last of a chain saves the rest of it too.
    covered = {
        parent for rdd, _ in computed.values() for parent, _ in rdd["parents"] if times[parent] == times[rdd["id"]]
    }
    for number, (rdd, stage) in computed.items():
        if times[number] > 1 and number not in covered and rdd["kind"] not in _CHEAP_TO_REPEAT:
            sentence = (
                f"What this {rdd['name'].split(' at ')[0]} makes was computed {times[number]} times, so cache() it."
            )
            yield Advice("Cache it", sentence, rdd["file"], rdd["line"], stage.number, number)
