"""How an RDD depends on a parent. Narrow dependencies are pipelined within a stage; a shuffle ends one."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from engine.core.callsite import call_site
from engine.core.closures import Snapshot

if TYPE_CHECKING:
    from engine.lineage.combining import Aggregator
    from engine.lineage.node import LineageNode
    from engine.lineage.partitioner import Partitioner
    from engine.storage.shuffle import MapOutput

_shuffle_ids = itertools.count()


class Dependency:
    def __init__(self, parent: LineageNode) -> None:
        self.parent = parent


class NarrowDependency(Dependency):
    """Each partition of the child reads a few known partitions of the parent."""

    def parent_partitions(self, partition: int) -> Sequence[int]:
        raise NotImplementedError


class OneToOneDependency(NarrowDependency):
    def parent_partitions(self, partition: int) -> Sequence[int]:
        return (partition,)


class MappedDependency(NarrowDependency):
    """The child says, once it has counted its partitions, which of the parent's each of them reads."""

    mapping: Callable[[int], Sequence[int]]

    def parent_partitions(self, partition: int) -> Sequence[int]:
        return self.mapping(partition)


class ShuffleDependency(Dependency):
    """Each partition of the child reads some of every partition of the parent: a wide dependency."""

    def __init__(self, parent: LineageNode, partitioner: Partitioner, aggregator: Aggregator | None = None) -> None:
        super().__init__(parent)
        self.id = next(_shuffle_ids)
        self.call_site = call_site()
        self.partitioner, self.aggregator = partitioner, aggregator
        self._functions = Snapshot((partitioner, aggregator))

    def write(self, records: Iterable[Any]) -> MapOutput:
        """How a map task ends."""
        from engine.lineage.shuffled import write_map_output

        return write_map_output(self, records)

    # The parent belongs to an earlier stage, so it stays on the driver.
    def __getstate__(self) -> tuple[int, Snapshot]:
        return self.id, self._functions

    def __setstate__(self, state: tuple[int, Any]) -> None:
        self.id, (self.partitioner, self.aggregator) = state
