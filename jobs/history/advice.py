"""What a tutor would say on seeing an application's stages: one sentence for each thing, with the line it concerns."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.core.units import format_duration, format_size
from jobs.models import Stage, StageRDD

MOST_PIECES = 20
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
    """Each kind of advice is given once for a line, however many stages a loop made from it."""
    ran = [stage for stage in stages if stage.state == "succeeded"]
    pieces = list(_repeated_work(ran))
    for stage in ran:
        for rule in (_skew, _tiny_tasks, _spill, _needless_grouping):
            pieces += rule(stage)
    by_line: dict[tuple[str, str, int], Advice] = {}
    for advice in pieces:
        by_line.setdefault((advice.kind, advice.file, advice.line), advice)
    return list(by_line.values())[:MOST_PIECES]


def _about_stage(stage: Stage, kind: str, sentence: str) -> Advice:
    return Advice(kind, sentence, stage.file, stage.line, stage.number)


def _about_rdd(stage: Stage, rdd: StageRDD, kind: str, sentence: str) -> Advice:
    return Advice(kind, sentence, rdd["file"], rdd["line"], stage.number, rdd["id"])


def _skew(stage: Stage) -> Iterator[Advice]:
    other_tasks = stage.succeeded - 1
    if other_tasks < 1:
        return
    totals = Counter(stage.metrics)
    usual_read = (totals["shuffle_read_records"] - totals["most_read"]) / other_tasks
    usual_time = (totals["seconds"] - totals["longest"]) / other_tasks
    if totals["most_read"] > max(10_000, 5 * usual_read):
        seen = f"One task read {totals['most_read']:,} records and the others about {usual_read:,.0f}"
        yield _about_stage(stage, "Skew", f"{seen}, so combine or split the commonest keys before the shuffle.")
    elif totals["longest"] > max(1, 5 * usual_time):
        seen = f"One task took {format_duration(totals['longest'])} and the others about {format_duration(usual_time)}"
        yield _about_stage(stage, "Skew", f"{seen}, so spread the work more evenly, as repartition() does.")


def _tiny_tasks(stage: Stage) -> Iterator[Advice]:
    if stage.succeeded < 200:
        return
    mean_seconds = stage.metrics.get("seconds", 0) / stage.succeeded
    if mean_seconds < 0.01:
        seen = f"{stage.succeeded:,} tasks took about {mean_seconds * 1000:.1f} ms each"
        yield _about_stage(stage, "Tiny tasks", f"{seen}, which is mostly overhead, so use fewer partitions.")


def _spill(stage: Stage) -> Iterator[Advice]:
    if spilled := stage.metrics.get("spill_bytes"):
        seen = f"{format_size(spilled)} did not fit in memory and went to disk"
        yield _about_stage(stage, "Spill", f"{seen}, so use more partitions, or shuffle less.")


def _needless_grouping(stage: Stage) -> Iterator[Advice]:
    for rdd in stage.rdds:
        if rdd["reduces_groups"]:
            sentence = "groupByKey shuffled every value for this line to total, which reduceByKey does first."
            yield _about_rdd(stage, rdd, "Use reduceByKey", sentence)


def _repeated_work(stages: Sequence[Stage]) -> Iterator[Advice]:
    """Find the RDDs that several stages computed. Not if one call ran them all, as `sortBy` does to sample its keys."""
    times = Counter[int]()
    calls: dict[int, set[object]] = defaultdict(set)
    computed: dict[int, tuple[StageRDD, Stage]] = {}  # each with the last stage that did
    for stage in stages:
        if stage.rdds and stage.tasks == stage.rdds[-1]["partitions"]:  # not take(), which computes only a part
            for rdd in _computed_by(stage):
                times[rdd["id"]] += 1
                calls[rdd["id"]].add(stage.call or stage)
                computed[rdd["id"]] = (rdd, stage)

    # Caching the last RDD of a chain saves computing the rest of it too.
    saved_by_a_child: set[int] = set()
    for rdd, _ in computed.values():
        saved_by_a_child.update(parent for parent, _ in rdd["parents"] if times[parent] == times[rdd["id"]])

    for number, (rdd, stage) in computed.items():
        if len(calls[number]) > 1 and number not in saved_by_a_child and rdd["kind"] not in _CHEAP_TO_REPEAT:
            operation = rdd["name"].split(" at ")[0]
            sentence = f"What this {operation} makes was computed {times[number]} times, so cache() it."
            yield _about_rdd(stage, rdd, "Cache it", sentence)


def _computed_by(stage: Stage) -> Iterator[StageRDD]:
    """Its RDDs, less those that are cached and those that only a cached one needs."""
    needed = {stage.rdds[-1]["id"]}
    for rdd in reversed(stage.rdds):
        if rdd["id"] in needed and not rdd["level"]:
            needed.update(parent for parent, _ in rdd["parents"])
            yield rdd
