"""What an RDD is. It holds no data, only the five things that are needed to compute it:

1. its partitions,
2. its dependencies on parent RDDs,
3. a function that computes one partition from its parents',
4. a partitioner, if it is known which partition holds which key,
5. the preferred locations for computing a partition.

Each kind of RDD is a small subclass of `LineageNode`.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.core.callsite import call_site
from engine.core.traversal import parents_first
from engine.lineage.dependency import Dependency, NarrowDependency, OneToOneDependency
from engine.storage.blocks import BlockId
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.core.events.samples import PartitionSample
    from engine.lineage.partitioner import Partitioner
    from engine.lineage.task import Task

_ids = itertools.count()
# Pipelined steps are nested iterators, and the interpreter's stack holds only so many.
PIPELINE_LENGTH = 100


class Persistence(NamedTuple):
    """How an RDD's partitions are to be kept, as `persist` asked."""

    level: StorageLevel
    priority: int = 0
    # For records that no task can change, such as read-only arrays: runners keep them decoded.
    decoded: bool = False


class LineageNode:
    """One RDD of the lineage. The `RDD` that a program holds (engine/api/rdd/rdd.py) points at one of these."""

    persistence: Persistence | None = None
    checkpoint: LineageNode | None = None
    name: str | None = None
    is_one_for_one = False  # it makes one record from each of its parent's, so they need no counting of their own
    reduces_groups = False  # it only totals what groupByKey gathered, which the dashboard has advice about
    # If its records are a query's batches, and the data is shown: what passes them on, and notes their rows.
    watch_batches: Callable[[PartitionSample, Iterator[Any]], Iterator[Any]] | None = None
    _num_partitions: int | None = None

    def __init__(self, dependencies: Sequence[Dependency] = (), partitioner: Partitioner | None = None) -> None:
        self.id = next(_ids)
        self.call_site = call_site()
        self.dependencies: Sequence[Dependency] = list(dependencies)
        self.partitioner = partitioner
        # The length of the longest chain of narrow dependencies that ends here.
        self.depth: int = 1 + max((parent.depth for parent in self.narrow_parents()), default=0)

    def count_partitions(self) -> int:
        """How many partitions it has. Called once, on the driver, after the parents' have been counted."""
        raise NotImplementedError

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        """The records of one partition, made from its parents'. Called on an executor."""
        raise NotImplementedError

    def preferred_locations(self, partition: int, holder: Callable[[BlockId], str | None]) -> list[str]:
        """The slot that holds the nearest block from which this partition is computed, if any does."""
        pending = [(self, partition)]
        seen: set[tuple[LineageNode, int]] = set()
        while pending:
            node, index = pending.pop()
            if node.persistence and (slot := holder(BlockId(node.id, index))):
                return [slot]
            if (node, index) not in seen:
                seen.add((node, index))
                for dependency in reversed(node.dependencies):
                    if isinstance(dependency, NarrowDependency):
                        pending += [(dependency.parent, source) for source in dependency.parent_partitions(index)]
        return []

    @property
    def num_partitions(self) -> int:
        if self._num_partitions is None:
            for node in parents_first(self, _uncounted_parents):
                node._num_partitions = node.count_partitions()
        assert self._num_partitions is not None
        return self._num_partitions

    def iterator(self, partition: int, task: Task) -> Iterator[Any]:
        """A partition's records: from its block if it has one, and otherwise from its lineage."""
        records = task.cache.get_or_compute(self, partition) if self.persistence else self.rebuild(partition, task)
        if task.sampler:
            records = task.sampler.watch(self, partition, records)
        if self.depth % PIPELINE_LENGTH == 0:
            return task.spool(records)  # this reads them all, so the steps after it start a new pipeline
        return records

    def rebuild(self, partition: int, task: Task) -> Iterator[Any]:
        """A partition's records without its block: from the checkpoint if there is one, or else computed."""
        return (self.checkpoint or self).compute(partition, task)

    def cut_lineage(self, checkpoint: LineageNode) -> None:
        """Forget the parents, and read from `checkpoint` from now on."""
        self._num_partitions = self.num_partitions
        self.checkpoint = checkpoint
        self.dependencies = [OneToOneDependency(checkpoint)]
        self.depth = checkpoint.depth + 1

    def parents(self) -> list[LineageNode]:
        return [dependency.parent for dependency in self.dependencies]

    def narrow_parents(self) -> list[LineageNode]:
        return [dependency.parent for dependency in self.dependencies if isinstance(dependency, NarrowDependency)]

    def snapshot(self) -> LineageNode:
        """This RDD, with the variables that its functions use fixed at their present values."""
        return self

    def __str__(self) -> str:
        return f"{self.name or ''} {type(self).__name__}[{self.id}] at {self.call_site}".lstrip()

    def __getstate__(self) -> dict[str, Any]:
        """What is sent to executors, which have no use for the partitioner or the call site."""
        return {name: value for name, value in vars(self).items() if name not in ("partitioner", "call_site")}


def _uncounted_parents(node: LineageNode) -> list[LineageNode]:
    return [parent for parent in node.parents() if parent._num_partitions is None]
