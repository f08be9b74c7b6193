"""What an RDD computes with, during one attempt at one partition of one stage. engine/executor/attempt.py runs it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from engine.core.errors import SparkException
from engine.core.messages.tasks import TaskIdentity
from engine.core.units import format_size
from engine.lineage.cache import HotBlocks, TaskCache
from engine.lineage.ledger import Ledger
from engine.storage.shuffle import Statuses
from engine.storage.spill import MemoryGauge, SpillableList, SpillFile
from engine.storage.store import Store

if TYPE_CHECKING:
    from engine.lineage.sampling.sampler import Sampler


class ResultTooLarge(SparkException):
    """One task's result is over the limit for its whole job."""


def explain_result_limit(limit: int) -> str:
    return (
        f"The result is larger than spark.driver.maxResultSize ({format_size(limit)}). Bring less to the driver, "
        "with take(), a filter or an aggregate; write it out with saveAsTextFile(); or raise that setting."
    )


class Task:
    def __init__(
        self,
        identity: TaskIdentity,
        *,
        store: Store,
        hot: HotBlocks,
        broadcasts: dict[int, Any],
        map_outputs: dict[int, Statuses],
        properties: dict[str, str],
        memory: int,
        max_result_size: int,
    ) -> None:
        self.identity = identity
        self.partition = identity.partition
        self.store = store
        self.broadcasts = broadcasts  # the values that this runner has fetched, by id
        self.map_outputs = map_outputs  # where the input of each shuffle that the stage reads is
        self.properties = properties  # the local properties of the thread that started the job
        self.memory = memory  # the bytes that an operator may fill before it spills
        self.metrics: Counter[str] = Counter()
        self.steps: dict[tuple[int, int], list[float]] = {}  # a query's RDD and partition -> its rows and seconds
        self.sampler: Sampler | None = None  # in a job that shows its data
        self.ledger = Ledger()
        self.cache = TaskCache(self, hot)
        self.on_exit = ExitStack()
        self._max_result_size = max_result_size
        self._spill_file: SpillFile | None = None

    def check_result_size(self, size: int) -> None:
        """Fail the task if a result of so many bytes may not go to the driver."""
        if 0 < self._max_result_size < size:
            raise ResultTooLarge(explain_result_limit(self._max_result_size))

    def spill_file(self) -> SpillFile:
        """The task's one file for what does not fit in memory, made when it is first needed."""
        if self._spill_file is None:
            self._spill_file = SpillFile(self.store.access.directory, self.metrics)
        return self._spill_file

    def hold(self, source: Iterable[Any]) -> SpillableList:
        """All of `source`, to be read as often as needed: in memory as far as it fits."""
        held = SpillableList([])
        gauge = MemoryGauge(self.memory // 2)
        for stride in gauge.strides(source):
            held.extend(stride)
            if gauge.full:
                held.spill(self.spill_file())
                gauge.emptied()
        return held

    def spool(self, source: Iterable[Any]) -> Iterator[Any]:
        """Read `source` to its end now, and give its records afterwards."""
        return iter(self.hold(source))
