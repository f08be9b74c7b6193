"""RDDs with narrow dependencies, which a stage pipelines."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

from engine.core.closures import Snapshot, SnapshotItem
from engine.lineage.dependency import MappedDependency, OneToOneDependency
from engine.lineage.node import LineageNode
from engine.lineage.partitioner import Partitioner
from engine.lineage.sources import even_share

if TYPE_CHECKING:
    from engine.lineage.task import Task


class MapPartitionsRDD(LineageNode):
    """`map`, `filter` and their kin: a function from one partition's records to another's."""

    def __init__(self, parent: LineageNode, function: Callable[..., Any], keeps_keys: bool, indexed: bool) -> None:
        super().__init__([OneToOneDependency(parent)], parent.partitioner if keeps_keys else None)
        self._function: Any = function
        self._indexed = indexed

    def count_partitions(self) -> int:
        return self.dependencies[0].parent.num_partitions

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        records = self.dependencies[0].parent.iterator(partition, task)
        return iter(self._function(partition, records) if self._indexed else self._function(records))

    def snapshot(self) -> LineageNode:
        """PySpark pickles a chain of maps when something other than a map is built on it, and loops rely on that:
        each round's `lambda` must see that round's variables. So the chain is copied, with its functions pickled.
        """
        pipeline: list[MapPartitionsRDD] = []
        node: LineageNode = self
        while isinstance(node, MapPartitionsRDD) and not isinstance(node._function, SnapshotItem):
            pipeline.append(node)
            node = node.dependencies[0].parent
        functions = Snapshot([step._function for step in pipeline])
        for index, step in reversed(list(enumerate(pipeline))):
            copy = object.__new__(MapPartitionsRDD)
            vars(copy).update(vars(step), dependencies=[OneToOneDependency(node)])
            copy._function, node = SnapshotItem(functions, index), copy
        return node


class UnionRDD(LineageNode):
    """The partitions of each parent in turn."""

    dependencies: list[Any]

    def __init__(self, parents: Sequence[LineageNode]) -> None:
        super().__init__([MappedDependency(parent) for parent in parents])

    def count_partitions(self) -> int:
        self._starts = list(accumulate((parent.num_partitions for parent in self.narrow_parents()), initial=0))
        for dependency, start, end in zip(self.dependencies, self._starts, self._starts[1:]):
            dependency.mapping = partial(_within, range(start, end))
        return self._starts[-1]

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        index = bisect_right(self._starts, partition) - 1
        return self.dependencies[index].parent.iterator(partition - self._starts[index], task)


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
        return iter(self._function(*[parent.iterator(partition, task) for parent in self.narrow_parents()]))


class CoalescedRDD(LineageNode):
    """Fewer partitions, each a run of the parent's."""

    dependencies: list[Any]

    def __init__(self, parent: LineageNode, at_most: int) -> None:
        super().__init__([MappedDependency(parent)])
        self._at_most = at_most

    def count_partitions(self) -> int:
        available = self.dependencies[0].parent.num_partitions
        count = min(self._at_most, available)
        self.dependencies[0].mapping = partial(even_share, available, count)
        return count

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        parent, sources = self.dependencies[0].parent, self.dependencies[0].parent_partitions(partition)
        first = parent.iterator(sources[0], task)  # not inside the generator, where deep lineages would nest
        return chain(first, chain.from_iterable(parent.iterator(source, task) for source in sources[1:]))


class CartesianRDD(LineageNode):
    """One partition for each pair of the parents' partitions."""

    dependencies: list[Any]

    def __init__(self, left: LineageNode, right: LineageNode) -> None:
        super().__init__([MappedDependency(left), MappedDependency(right)])

    def count_partitions(self) -> int:
        left, right = self.dependencies
        width = right.parent.num_partitions
        left.mapping, right.mapping = partial(_grid_place, 0, width), partial(_grid_place, 1, width)
        return left.parent.num_partitions * width

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        lefts, rights = (side.parent.iterator(side.mapping(partition)[0], task) for side in self.dependencies)
        held = task.hold(rights)
        return ((left, right) for left in lefts for right in held)


def _within(span: range, partition: int) -> Sequence[int]:
    return (partition - span.start,) if partition in span else ()


def _grid_place(axis: int, width: int, partition: int) -> Sequence[int]:
    return (divmod(partition, width)[axis],)
