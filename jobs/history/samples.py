"""The records that a job showed, gathered from its tasks' samples: for an RDD, for a shuffle, and for one key."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter

from engine.core.conf import SHOW_DATA
from engine.core.events.samples import HEAVY_KEYS, KeySample, PartitionSample, ShuffleSample
from jobs.models import Application, DataSample, Stage

_PARTITIONS = TypeAdapter(list[PartitionSample])
_SHUFFLE = TypeAdapter(ShuffleSample)
STAGES_SEARCHED = 8  # of those that have one RDD


class HeavyKey(NamedTuple):
    key: str
    count: int  # type: ignore[assignment]
    reducer: int | None
    is_exact: bool  # if not, some task sampled its records, or did not have this key among its heaviest


def is_shown(application: Application) -> bool:
    return SHOW_DATA in application.changed_conf or application.conf.get(SHOW_DATA, "").lower() == "true"


def in_stages(application: Application, stages: Iterable[Stage]) -> list[PartitionSample]:
    """The earlier stages' come first."""
    rows = DataSample.objects.filter(application=application, stage__in=[stage.number for stage in stages])
    listed = rows.order_by("stage", "partition").values_list("partitions", flat=True)
    return [sample for samples in listed for sample in _PARTITIONS.validate_python(samples)]


def by_partition(samples: Iterable[PartitionSample], rdd: int) -> list[PartitionSample]:
    """One for each of the RDD's partitions that has any: the first that was read to its end, or else the longest."""
    best: dict[int, PartitionSample] = {}
    for sample in samples:
        if sample.rdd == rdd:
            known = best.setdefault(sample.partition, sample)
            if not known.is_complete and (sample.is_complete or sample.count > known.count):
                best[sample.partition] = sample
    return [best[partition] for partition in sorted(best)]


def of_rdd(application: Application, stages: Sequence[Stage], rdd: int) -> list[PartitionSample]:
    """A skipped stage stands for the one that did its work."""
    having_it = [stage for stage in stages if any(each["id"] == rdd for each in stage.rdds)][:STAGES_SEARCHED]
    return by_partition(in_stages(application, filter(None, map(that_ran, having_it))), rdd)


def that_ran(stage: Stage) -> Stage | None:
    if stage.state != "skipped":
        return stage
    return Stage.objects.filter(application=stage.application_id, number=stage.done_by).first()


def of_shuffle(writer: Stage) -> dict[int, ShuffleSample]:
    """By map task."""
    rows = DataSample.objects.filter(application=writer.application_id, stage=writer.number).order_by("partition")
    return {task: _SHUFFLE.validate_python(sent) for task, sent in rows.values_list("partition", "shuffle") if sent}


def heaviest_keys(by_task: Sequence[ShuffleSample]) -> list[HeavyKey]:
    totals = Counter[str]()
    reducers: dict[str, int] = {}
    for task in by_task:
        for sample in task.keys:
            totals[sample.key] += sample.count
            if sample.reducer is not None:
                reducers[sample.key] = sample.reducer

    def is_exact(key: str) -> bool:
        return all(not task.is_estimate and (task.has_all_keys or with_key(task.keys, key)) for task in by_task)

    return [HeavyKey(key, count, reducers.get(key), is_exact(key)) for key, count in totals.most_common(HEAVY_KEYS)]


def with_key(samples: Iterable[KeySample], key: str) -> KeySample | None:
    return next((sample for sample in samples if sample.key == key), None)
