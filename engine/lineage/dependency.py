"""How an RDD depends on a parent. Narrow dependencies are pipelined within a stage; a shuffle ends one."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from engine.core.callsite import call_site
from engine.core.closures import Snapshot
from engine.lineage.shuffle_write import write_map_output

if TYPE_CHECKING:
    from engine.lineage.combining import Aggregator
    from engine.lineage.node import LineageNode
    from engine.lineage.partitioner import Partitioner
    from engine.storage.shuffle import MapOutput

_shuffle_ids = itertools.count()


class Dependency:
    """An edge of the lineage, from a child RDD to one of its parents."""

    def __init__(self, parent: LineageNode) -> None:
        self.parent = parent


class NarrowDependency(Dependency):
    """Each partition of the child reads a few known partitions of the parent."""

    def parent_partitions(self, partition: int) -> Sequence[int]:
        """The partitions of the parent that this partition of the child reads."""
        raise NotImplementedError


class OneToOneDependency(NarrowDependency):
    """Partition n of the child reads partition n of the parent, as in a `map`."""

    def parent_partitions(self, partition: int) -> Sequence[int]:
        return (partition,)


class MappedDependency(NarrowDependency):
    """Any other narrow dependency, as in a `union`. The child sets `mapping` when it counts its partitions."""

    mapping: Callable[[int], Sequence[int]]

    def parent_partitions(self, partition: int) -> Sequence[int]:
        return self.mapping(partition)


class ShuffleDependency(Dependency):
    """Each partition of the child reads some of every partition of the parent: a wide dependency."""

    def __init__(self, parent: LineageNode, partitioner: Partitioner, aggregator: Aggregator | None = None) -> None:
        super().__init__(parent)
        self.id = next(_shuffle_ids)
        self.call_site = call_site()
        self.partitioner = partitioner
        self.aggregator = aggregator
        # Pickled here, so that tasks see the variables of the user's functions as they are at this line of the program.
        self._functions = Snapshot((partitioner, aggregator))

    def write(self, records: Iterable[Any]) -> MapOutput:
        """The last step of a map task: write one partition of the parent into the shuffle."""
        return write_map_output(self.id, self.partitioner, self.aggregator, records)

    # The parent belongs to an earlier stage, so it stays on the driver.
    def __getstate__(self) -> tuple[int, Snapshot]:
        return self.id, self._functions

    def __setstate__(self, state: tuple[int, tuple[Partitioner, Aggregator | None]]) -> None:
        self.id, functions = state  # a snapshot unpickles as the value that it was taken of
        self.partitioner, self.aggregator = functions
