"""The records inside a job: those of the selected RDD, those that a shuffle moved, and those of one key."""

from collections.abc import Sequence
from typing import NamedTuple

from django.http import HttpRequest

from engine.core.events.samples import PARTITIONS_SAMPLED, KeySample, PartitionSample, ShuffleSample
from jobs.history import samples
from jobs.history.samples import HeavyKey
from jobs.models import Application, Stage, StageRDD
from sparkui.drawing.dag_boxes import Writers
from sparkui.drawing.dag_nodes import Node, calls_of


class Partitions(NamedTuple):
    rdd: StageRDD
    samples: list[PartitionSample]

    @property
    def total(self) -> int:
        return sum(sample.count for sample in self.samples)

    @property
    def largest(self) -> int:
        return max(1, *(sample.count for sample in self.samples))

    @property
    def is_whole(self) -> bool:
        return sum(sample.is_complete for sample in self.samples) == self.rdd["partitions"]


class Sent(NamedTuple):
    records: int
    bytes: int
    share: int  # of the largest in the table, in percent


class Step(NamedTuple):
    """A key's records in one partition of one RDD."""

    node: Node
    partition: int
    records: KeySample


class Journey(NamedTuple):
    key: HeavyKey
    before: list[tuple[int, KeySample | None, ShuffleSample]]  # in each map task
    after: list[Step]


class Shuffle(NamedTuple):
    writer: Stage
    reducers: list[str]
    rows: list[tuple[int, list[Sent]]]  # by map task
    totals: list[int]  # of records, by reducer
    keys: list[HeavyKey]
    journey: Journey | None

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == self.writer.tasks


def partitions(application: Application, stages: Sequence[Stage], rdd: StageRDD) -> Partitions:
    return Partitions(rdd, samples.of_rdd(application, stages, rdd["id"]))


def shuffle(request: HttpRequest, application: Application, stages: Sequence[Stage], writer: Stage) -> Shuffle:
    """With the journey of the `key` in the query string, if it is among the heaviest."""
    ran = samples.that_ran(writer) or writer
    by_task = samples.of_shuffle(ran)
    keys = samples.heaviest_keys(list(by_task.values()))
    journey = None
    if chosen := next((key for key in keys if key.key == request.GET.get("key")), None):
        before = [(task, samples.with_key(sent.keys, chosen.key), sent) for task, sent in by_task.items()]
        journey = Journey(chosen, before, _steps_after(application, stages, writer, chosen.key))
    totals = [sum(column) for column in zip(*(sent.records for sent in by_task.values()))]
    return Shuffle(ran, _reducer_titles(by_task), _rows(by_task), totals, keys, journey)


def _reducer_titles(by_task: dict[int, ShuffleSample]) -> list[str]:
    count = max((sent.reducers for sent in by_task.values()), default=0)
    titles = [str(reducer) for reducer in range(min(count, PARTITIONS_SAMPLED))]
    if count > PARTITIONS_SAMPLED:
        titles.append(f"{PARTITIONS_SAMPLED}–{count - 1}")
    return titles


def _rows(by_task: dict[int, ShuffleSample]) -> list[tuple[int, list[Sent]]]:
    most = max((count for sent in by_task.values() for count in sent.records[:PARTITIONS_SAMPLED]), default=0) or 1
    rows = []
    for task, sent in by_task.items():
        cells = [Sent(count, size, min(100, 100 * count // most)) for count, size in zip(sent.records, sent.bytes)]
        rows.append((task, cells))
    return rows


def _steps_after(application: Application, stages: Sequence[Stage], writer: Stage, key: str) -> list[Step]:
    """In the first stage that read the shuffle, from the RDD that read it on."""
    writers = Writers([writer])
    reader = next((stage for stage in stages if stage.state != "skipped" and writers.before(stage)), None)
    if reader is None:
        return []
    seen = samples.in_stages(application, [reader])
    reached: set[int] = set()
    for rdd in reader.rdds:
        if writers.of(rdd) or any(parent in reached for parent, _ in rdd["parents"]):
            reached.add(rdd["id"])
    steps = []
    for node in calls_of(reader.rdds):
        if node.rdd["id"] in reached:
            for sample in samples.by_partition(seen, node.rdd["id"]):
                if records := samples.with_key(sample.keys, key):
                    steps.append(Step(node, sample.partition, records))
    return steps
