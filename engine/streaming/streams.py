"""What a stream is: a rule that gives an RDD for a batch, and a memory of the latest few. Batches count from 1."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

from engine.api.rdd.rdd import RDD
from engine.api.rdd.reshaping import require_rdds
from engine.core.callsite import call_site, work_for
from engine.storage.level import StorageLevel

Merge = Callable[[Any, Any], Any]
LEVEL = StorageLevel.MEMORY_AND_DISK


class Stream:
    kind = "derived"  # its name in a checkpoint
    level: StorageLevel | None = None
    has_state = False  # whether its RDD comes from its own last one, so that the lineage would grow without end

    def __init__(self, parents: Sequence[Stream], slide: int | None = None) -> None:
        self.parents, self.site = parents, call_site()
        self.slide: int = slide or parents[0].slide  # it has an RDD for every so many batches
        self.needed_for = 0  # for how many batches after its own an RDD is still read
        self.rdds: dict[int, RDD] = {}

    def compute(self, batch: int) -> RDD:
        raise NotImplementedError

    def rdd(self, batch: int) -> RDD:
        if batch not in self.rdds:
            work_for(self.site)
            self.receive(batch, self.compute(batch))
        return self.rdds[batch]

    def receive(self, batch: int, rdd: RDD) -> None:
        self.rdds[batch] = rdd.persist(self.level) if self.level and not rdd.is_cached else rdd

    def between(self, after: int, until: int) -> list[RDD]:
        return [rdd for batch, rdd in self.rdds.items() if after < batch <= until]

    def keep_for(self, batches: int) -> None:
        self.needed_for, self.level = max(self.needed_for, batches), self.level or LEVEL

    def forget_before(self, batch: int) -> None:
        """An RDD's blocks and shuffles are freed once nothing that is remembered comes from it."""
        self.rdds = {own: rdd for own, rdd in self.rdds.items() if own + self.needed_for >= batch}


class Transformed(Stream):
    def __init__(self, parents: Sequence[Stream], function: Callable[..., RDD]) -> None:
        """`function` takes the batch, and an RDD from each parent."""
        if len({parent.slide for parent in parents}) != 1:
            raise ValueError("These streams do not all have the same slide duration.")
        super().__init__(parents)
        self._function = function

    def compute(self, batch: int) -> RDD:
        require_rdds([made := self._function(batch, *(parent.rdd(batch) for parent in self.parents))])
        return made


def _together(rdds: list[RDD]) -> RDD:
    """Co-partitioned RDDs stay so."""
    return reduce(RDD.union, rdds) if rdds[0].partitioner else rdds[0].context.union(rdds)


class Window(Stream):
    def __init__(self, parent: Stream, length: int, slide: int) -> None:
        super().__init__([parent], slide)
        self.length = length
        parent.keep_for(length - parent.slide)

    def compute(self, batch: int) -> RDD:
        return _together(self.parents[0].between(batch - self.length, batch))


class RunningWindow(Window):
    """Each key's total over a window, from the last total: what has left is taken off, and what has come is added."""

    kind, has_state = "running window", True

    def __init__(
        self,
        parent: Stream,
        length: int,
        slide: int,
        merge: Merge,
        inverse: Merge,
        partitions: int,
        keeps: Callable[[Any], bool] | None,
    ) -> None:
        super().__init__(parent, length, slide)
        self._merge, self._inverse, self._partitions, self._keeps = merge, inverse, partitions, keeps
        parent.keep_for(length + slide - parent.slide)
        self.keep_for(slide)

    def compute(self, batch: int) -> RDD:
        if (last := self.rdds.get(batch - self.slide)) is None:
            totals = super().compute(batch)
        else:
            if left := self.parents[0].between(batch - self.length - self.slide, batch - self.length):
                gone = _together(left).reduceByKey(self._merge, self._partitions)
                last = last.leftOuterJoin(gone, self._partitions).mapValues(partial(_less, self._inverse))
            totals = _together([last, *self.parents[0].between(batch - self.slide, batch)])
        totals = totals.reduceByKey(self._merge, self._partitions)
        return totals.filter(self._keeps) if self._keeps else totals


def _less(inverse: Merge, pair: tuple[Any, Any]) -> Any:
    return pair[0] if pair[1] is None else inverse(*pair)


class State(Stream):
    kind, has_state = "state", True

    def __init__(self, parent: Stream, update: Callable[[list[Any], Any], Any], partitions: int, initial: RDD) -> None:
        super().__init__([parent])
        self._update, self._partitions, self._initial = update, partitions, initial
        self.keep_for(self.slide)

    def compute(self, batch: int) -> RDD:
        both = self.rdds.get(batch - self.slide, self._initial).cogroup(self.parents[0].rdd(batch), self._partitions)
        return both.flatMapValues(partial(_updated, self._update))


def _updated(update: Callable[[list[Any], Any], Any], sides: tuple[Iterable[Any], Iterable[Any]]) -> list[Any]:
    state = update(list(sides[1]), next(iter(sides[0]), None))
    return [] if state is None else [state]
