"""The kinds of stream. A stream is a rule that gives an RDD for a batch, with a memory of its latest few RDDs.

Here all durations are counted in batches, and the batches are numbered from 1.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

from engine.api.rdd.rdd import RDD
from engine.api.rdd.reshaping import require_rdds
from engine.core.callsite import call_site, work_for
from engine.storage.level import StorageLevel

Merge = Callable[[Any, Any], Any]
Update = Callable[[list[Any], Any], Any]  # from a key's new values and its state, its next state
LEVEL = StorageLevel.MEMORY_AND_DISK


class Stream:
    """A node in the graph of streams. A subclass defines `compute`."""

    kind = "derived"  # its name in a checkpoint
    level: StorageLevel | None = None  # how its RDDs are cached, if they are
    has_state = False  # whether each RDD comes from its previous one, so that the lineage would grow without end

    def __init__(self, parents: Sequence[Stream], slide: int | None = None) -> None:
        self.parents = parents
        self.site = call_site()  # the program's line that made it
        self.slide: int = slide or parents[0].slide  # it has an RDD once in so many batches
        self.needed_for = 0  # for how many batches after its own an RDD is still read
        self.rdds: dict[int, RDD] = {}  # those that it remembers, by batch

    def compute(self, batch: int) -> RDD:
        """Define the RDD of a batch, from the parents' RDDs."""
        raise NotImplementedError

    def is_due(self, batch: int) -> bool:
        return batch % self.slide == 0

    def rdd(self, batch: int) -> RDD:
        """The RDD of a batch. It is defined only once."""
        if batch not in self.rdds:
            work_for(self.site)
            self.remember(batch, self.compute(batch))
        return self.rdds[batch]

    def remember(self, batch: int, rdd: RDD) -> None:
        if self.level and not rdd.is_cached:
            rdd.persist(self.level)
        self.rdds[batch] = rdd

    def rdds_between(self, after: int, until: int) -> list[RDD]:
        return [rdd for batch, rdd in self.rdds.items() if after < batch <= until]

    def keep_for(self, batches: int) -> None:
        """Cache each RDD, and remember it for at least so many batches after its own."""
        self.needed_for = max(self.needed_for, batches)
        self.level = self.level or LEVEL

    def forget_before(self, batch: int) -> None:
        """Drop the RDDs that no batch from this one on reads. Their blocks are freed once nothing comes from them."""
        self.rdds = {own_batch: rdd for own_batch, rdd in self.rdds.items() if own_batch + self.needed_for >= batch}


class Transformed(Stream):
    """Each RDD is `function(batch, *the parents' RDDs for that batch)`."""

    def __init__(self, parents: Sequence[Stream], function: Callable[..., RDD]) -> None:
        if len({parent.slide for parent in parents}) != 1:
            raise ValueError("These streams do not all have the same slide duration.")
        super().__init__(parents)
        self._function = function

    def compute(self, batch: int) -> RDD:
        rdd = self._function(batch, *(parent.rdd(batch) for parent in self.parents))
        require_rdds([rdd])
        return rdd


class Window(Stream):
    """Once in each slide, the union of the parent's RDDs from the last `length` batches."""

    def __init__(self, parent: Stream, length: int, slide: int) -> None:
        super().__init__([parent], slide)
        self.parent = parent
        self.length = length
        parent.keep_for(length - parent.slide)

    def compute(self, batch: int) -> RDD:
        return _union(self.parent.rdds_between(batch - self.length, batch))


class RunningWindow(Window):
    """Each key's total over a window, computed from the previous total:

    total = previous total  -  the values that have left the window  +  those that have entered it
    """

    kind = "running window"
    has_state = True

    def __init__(
        self,
        parent: Stream,
        length: int,
        slide: int,
        add: Merge,
        subtract: Merge,
        partitions: int,
        keeps: Callable[[tuple[Any, Any]], bool] | None,
    ) -> None:
        super().__init__(parent, length, slide)
        self._add = add
        self._subtract = subtract
        self._partitions = partitions
        self._keeps = keeps
        parent.keep_for(length + slide - parent.slide)  # one slide longer, until its values have been subtracted
        self.keep_for(slide)

    def compute(self, batch: int) -> RDD:
        previous_batch = batch - self.slide
        if previous_batch in self.rdds:
            departed = self.parent.rdds_between(previous_batch - self.length, batch - self.length)
            entered = self.parent.rdds_between(previous_batch, batch)
            values = _union([self._subtracted(self.rdds[previous_batch], departed), *entered])
        else:
            values = super().compute(batch)
        totals = values.reduceByKey(self._add, self._partitions)
        return totals.filter(self._keeps) if self._keeps else totals

    def _subtracted(self, totals: RDD, departed: list[RDD]) -> RDD:
        if not departed:
            return totals
        departed_totals = _union(departed).reduceByKey(self._add, self._partitions)
        return totals.leftOuterJoin(departed_totals, self._partitions).mapValues(partial(_difference, self._subtract))


class State(Stream):
    """Each key's state, updated in every batch with that key's new values."""

    kind = "state"
    has_state = True

    def __init__(self, parent: Stream, update: Update, partitions: int, initial: RDD) -> None:
        super().__init__([parent])
        self._parent = parent
        self._update = update
        self._partitions = partitions
        self._initial = initial
        self.keep_for(self.slide)

    def compute(self, batch: int) -> RDD:
        previous = self.rdds.get(batch - self.slide, self._initial)
        states_and_values = previous.cogroup(self._parent.rdd(batch), self._partitions)
        return states_and_values.flatMapValues(partial(_next_state, self._update))


def _union(rdds: list[RDD]) -> RDD:
    """`RDD.union` keeps the partitioner of co-partitioned RDDs, which saves the next `reduceByKey` its shuffle."""
    if rdds[0].partitioner:
        return reduce(RDD.union, rdds)
    return rdds[0].context.union(rdds)


def _difference(subtract: Merge, joined: tuple[Any, Any]) -> Any:
    total, departed = joined
    return total if departed is None else subtract(total, departed)


def _next_state(update: Update, cogrouped: tuple[Iterable[Any], Iterable[Any]]) -> list[Any]:
    """A list of the key's next state, or an empty one to drop the key."""
    states, values = cogrouped
    state = update(list(values), next(iter(states), None))
    return [] if state is None else [state]
