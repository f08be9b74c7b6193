"""Jobs, stages and task sets: what the DAG scheduler keeps track of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.core.callsite import CallSite
from engine.core.traversal import parents_first
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.storage.shuffle import MapOutput, MapOutputs
from engine.storage.store import Parcel

# The local properties that a thread sets for the jobs that it starts.
GROUP = "spark.jobGroup.id"
DESCRIPTION = "spark.job.description"
TAGS = "spark.job.tags"
POOL = "spark.scheduler.pool"
QUERY = "spark.sql.execution.id"
PURPOSE = "spark.kindling.purpose"


@dataclass(eq=False)
class Job:
    """One action: a function to run on some partitions of an RDD."""

    id: int
    node: LineageNode
    function: Callable[..., Any]
    partitions: Sequence[int]
    call_site: CallSite
    properties: dict[str, str] = field(default_factory=dict)
    results: dict[int, Parcel] = field(default_factory=dict)
    result_bytes: int = 0
    sample_bytes: int = 0  # what history has been given of its data
    accumulated: set[int] = field(default_factory=set)  # the partitions whose accumulator updates have been counted

    @property
    def group(self) -> str:
        return self.properties.get(GROUP, "")

    @property
    def pool(self) -> str | None:
        return self.properties.get(POOL)

    @property
    def tags(self) -> list[str]:
        return [tag for tag in self.properties.get(TAGS, "").split(",") if tag]


@dataclass(eq=False)
class Shuffle:
    """What is known of one shuffle's output. It outlives its stage, so that later jobs can skip that."""

    map_count: int
    outputs: dict[int, MapOutput] = field(default_factory=dict)
    checksums: dict[int, int] = field(default_factory=dict)  # kept when an output is lost, to compare its rerun
    accumulated: set[int] = field(default_factory=set)
    stage_id: int | None = None  # the stage that last worked on it, with its job and attempts
    job_id: int | None = None
    attempts: int = 0

    @property
    def is_complete(self) -> bool:
        return len(self.outputs) == self.map_count


@dataclass(eq=False)
class Stage:
    """RDDs joined by narrow dependencies, run as one task for each partition.

    A map stage ends by writing a shuffle. A result stage ends by running its job's function.
    """

    job: Job
    node: LineageNode  # its last RDD
    writes: ShuffleDependency | None = None  # None for a result stage
    id: int = -1  # until it is announced
    attempts: int = 0
    waiting_on: set[Stage] = field(default_factory=set)  # its parents that have not finished
    children: dict[Stage, None] = field(default_factory=dict)  # a set that keeps its order
    jobs: set[int] = field(default_factory=set)  # those that it has been announced to
    task_sets: list[TaskSet] = field(default_factory=list)
    in_flight: dict[int, set[int]] = field(default_factory=dict)  # partition -> its attempts that have not reported
    # For each partition, how many attempts have been launched, have failed, and were lost with their slot.
    launches: Counter[int] = field(default_factory=Counter)
    failures: Counter[int] = field(default_factory=Counter)
    losses: Counter[int] = field(default_factory=Counter)
    fetch_failed: set[int] = field(default_factory=set)  # the task sets that met lost input

    def __post_init__(self) -> None:
        self.pipeline = list(parents_first(self.node, LineageNode.narrow_parents))
        self.reads = shuffles_read(self.pipeline)

    @property
    def call_site(self) -> CallSite:
        return (self.writes or self.job).call_site

    @property
    def partitions(self) -> Sequence[int]:
        return range(self.node.num_partitions) if self.writes else self.job.partitions


@dataclass(eq=False)
class TaskSet:
    """One attempt at a stage: the tasks that were missing when it began."""

    number: int
    stage: Stage
    attempt: int
    size: int
    map_outputs: dict[int, MapOutputs]
    durations: list[float] = field(default_factory=list)  # of its tasks that have succeeded


def shuffles_read(nodes: Sequence[LineageNode]) -> list[ShuffleDependency]:
    return [edge for node in nodes for edge in node.dependencies if isinstance(edge, ShuffleDependency)]
