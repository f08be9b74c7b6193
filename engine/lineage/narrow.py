"""RDDs with narrow dependencies, which a stage pipelines."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any

from engine.core.closures import Snapshot, SnapshotItem
from engine.lineage.dependency import MappedDependency, OneToOneDependency
from engine.lineage.node import LineageNode
from engine.lineage.partitioner import Partitioner
from engine.lineage.sources import even_share

if TYPE_CHECKING:
    from engine.lineage.task import Task


class MapPartitionsRDD(LineageNode):
    """`map`, `filter` and the like: a function from one partition's records to another's."""

    def __init__(
        self, parent: LineageNode, function: Callable[..., Iterable[Any]], keeps_keys: bool, indexed: bool
    ) -> None:
        """With `indexed`, the function is given the partition's number before its records."""
        super().__init__([OneToOneDependency(parent)], parent.partitioner if keeps_keys else None)
        self._function: Any = function  # in a snapshot it is a SnapshotItem, which unpickles as the function
        self._indexed = indexed

    def count_partitions(self) -> int:
        return self.dependencies[0].parent.num_partitions

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        records = self.dependencies[0].parent.iterator(partition, task)
        if self._indexed:
            return iter(self._function(partition, records))
        return iter(self._function(records))

    def snapshot(self) -> LineageNode:
        """Copy the chain of maps that ends here, with their functions pickled as they are at this moment.

        PySpark pickles a chain of maps when something other than a map is built on it, and loops rely on that: each
        round's `lambda` must see that round's variables.
        """
        maps: list[MapPartitionsRDD] = []
        node: LineageNode = self
        while isinstance(node, MapPartitionsRDD) and not isinstance(node._function, SnapshotItem):
            maps.append(node)
            node = node.dependencies[0].parent
        functions = Snapshot([step._function for step in maps])
        for index in reversed(range(len(maps))):
            node = maps[index]._copy_onto(node, SnapshotItem(functions, index))
        return node

    def _copy_onto(self, parent: LineageNode, function: SnapshotItem) -> MapPartitionsRDD:
        copy = object.__new__(MapPartitionsRDD)  # no `__init__`, since the copy keeps this RDD's id and call site
        vars(copy).update(vars(self))
        copy.dependencies = [OneToOneDependency(parent)]
        copy._function = function
        return copy


class UnionRDD(LineageNode):
    """The partitions of the first parent, then those of the second, and so on."""

    dependencies: Sequence[MappedDependency]

    def __init__(self, parents: Sequence[LineageNode]) -> None:
        super().__init__([MappedDependency(parent) for parent in parents])

    def count_partitions(self) -> int:
        counts = [parent.num_partitions for parent in self.parents()]
        self._starts = list(accumulate(counts, initial=0))  # where each parent's partitions start among ours
        for dependency, (start, end) in zip(self.dependencies, pairwise(self._starts)):
            dependency.mapping = partial(_position_within, range(start, end))
        return sum(counts)

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        index = bisect_right(self._starts, partition) - 1
        parent = self.dependencies[index].parent
        return parent.iterator(partition - self._starts[index], task)


def _position_within(span: range, partition: int) -> Sequence[int]:
    return (partition - span.start,) if partition in span else ()


class ZippedPartitionsRDD(LineageNode):
    """A function of the same partition of several parents. Joins of co-partitioned RDDs are of this kind."""

    def __init__(
        self, parents: Sequence[LineageNode], function: Callable[..., Iterable[Any]], partitioner: Partitioner | None
    ) -> None:
        super().__init__([OneToOneDependency(parent) for parent in parents], partitioner)
        self._function = function

    def count_partitions(self) -> int:
        return self.dependencies[0].parent.num_partitions

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        inputs = [parent.iterator(partition, task) for parent in self.parents()]
        return iter(self._function(*inputs))


class CoalescedRDD(LineageNode):
    """Fewer partitions, each of which is several neighbouring partitions of the parent."""

    dependencies: Sequence[MappedDependency]

    def __init__(self, parent: LineageNode, at_most: int) -> None:
        super().__init__([MappedDependency(parent)])
        self._at_most = at_most

    def count_partitions(self) -> int:
        (dependency,) = self.dependencies
        available = dependency.parent.num_partitions
        count = min(self._at_most, available)
        dependency.mapping = partial(even_share, available, count)
        return count

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        (dependency,) = self.dependencies
        sources = dependency.parent_partitions(partition)
        # The first is opened here, since opening it inside the generator would nest too deeply in a long lineage.
        first = dependency.parent.iterator(sources[0], task)
        others = (dependency.parent.iterator(source, task) for source in sources[1:])
        return chain(first, chain.from_iterable(others))


class CartesianRDD(LineageNode):
    """Its partitions form a grid, with a row for each of the left parent's and a column for each of the right's."""

    dependencies: Sequence[MappedDependency]

    def __init__(self, left: LineageNode, right: LineageNode) -> None:
        super().__init__([MappedDependency(left), MappedDependency(right)])

    def count_partitions(self) -> int:
        left, right = self.dependencies
        width = right.parent.num_partitions
        left.mapping = partial(_grid_row, width)
        right.mapping = partial(_grid_column, width)
        return left.parent.num_partitions * width

    def compute(self, partition: int, task: Task) -> Iterator[tuple[Any, Any]]:
        left, right = self.dependencies
        (row,) = left.parent_partitions(partition)
        (column,) = right.parent_partitions(partition)
        left_records = left.parent.iterator(row, task)
        right_records = task.hold(right.parent.iterator(column, task))  # they are read once for each left record
        return ((first, second) for first in left_records for second in right_records)


def _grid_row(width: int, partition: int) -> Sequence[int]:
    return (partition // width,)


def _grid_column(width: int, partition: int) -> Sequence[int]:
    return (partition % width,)
