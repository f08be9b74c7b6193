"""One attempt at one partition of one stage, inside a runner."""

from __future__ import annotations

import errno
import pickle
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from engine.core.callsite import UserTraceback
from engine.core.errors import DISK_FULL, InputError, SparkException
from engine.lineage import taskcontext
from engine.lineage.accumulators import Ledger
from engine.lineage.cache import HotBlocks, TaskCache
from engine.scheduler.describe import result_too_large
from engine.scheduler.messages import TaskReport
from engine.scheduler.ticket import StageCode, result_group
from engine.storage import records
from engine.storage.shuffle import FetchFailed
from engine.storage.spill import MemoryGauge, SpillableList, SpillFile
from engine.storage.store import Store

FRAMES_PER_RDD = 6


class ResultTooLarge(SparkException):
    pass


class Task:
    def __init__(
        self, identity: dict[str, Any], stage: StageCode, store: Store, hot: HotBlocks, broadcasts: dict[int, Any]
    ) -> None:
        self.identity, self.stage, self.store, self.broadcasts = identity, stage, store, broadcasts
        self.partition: int = identity["partition"]
        self.map_outputs = stage.map_outputs
        self.memory = stage.environment.task_memory
        self.metrics: Counter[str] = Counter()
        self.steps: dict[tuple[int, int], list[float]] = {}  # a query's RDD and partition -> its rows and seconds
        self.ledger = Ledger()
        self.cache = TaskCache(self, hot)
        self.on_exit = ExitStack()
        self._spill_file: SpillFile | None = None

    def run(self) -> tuple[str, TaskReport]:
        taskcontext.running = self
        try:
            with self.on_exit:
                outcome, report = "succeeded", self._compute()
        except FetchFailed as lost:
            outcome, report = "fetch_failed", TaskReport(lost_shuffle=lost.shuffle_id, lost_tokens=lost.lost_tokens)
        except BaseException as error:
            outcome, report = "failed", failure(error)
        finally:
            taskcontext.running = None
        report.blocks, report.metrics = self.cache.changes, dict(self.metrics)
        del self.cache  # it refers back to this task, and what both hold should go now
        return outcome, report

    def _compute(self) -> TaskReport:
        *pipeline, ending = pickle.loads(self.stage.pipeline)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + FRAMES_PER_RDD * pipeline[-1].depth))
        value = ending(pipeline[-1].iterator(self.partition, self))
        self.cache.finish()
        report = TaskReport(updates=self.ledger.own, block_updates=self.ledger.blocks, steps=self.steps)
        if self.stage.is_map_stage:
            report.map_output = value
        else:
            data = records.dumps(value)
            self.check_result_size(len(data))
            report.result = self.store.pack(result_group(self.stage.job_id), data)
            report.result_size = self.metrics["result_bytes"] = len(data)
        return report

    def check_result_size(self, size: int) -> None:
        if 0 < (limit := self.stage.environment.max_result_size) < size:
            raise ResultTooLarge(str(result_too_large(limit)))

    def spill_file(self) -> SpillFile:
        self._spill_file = self._spill_file or SpillFile(self.store.access.directory, self.metrics)
        return self._spill_file

    def hold(self, source: Iterable[Any]) -> SpillableList:
        """All of `source`, to be read as often as needed: in memory as far as it fits."""
        held, gauge = SpillableList([]), MemoryGauge(self.memory // 2)
        for stride in gauge.strides(source):
            held.extend(stride)
            if gauge.full:
                held.spill(self.spill_file())
                gauge.emptied()
        return held

    def spool(self, source: Iterable[Any]) -> Iterator[Any]:
        return iter(self.hold(source))


def failure(error: BaseException) -> TaskReport:
    if isinstance(error, ResultTooLarge):
        return TaskReport(error=UserTraceback([], str(error), None), retry=False)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return TaskReport(error=UserTraceback([], DISK_FULL, None), retry=False)
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        error = error.__cause__  # which a generator of ours wrapped
    return TaskReport(
        error=UserTraceback.of(error),
        input_error=InputError(str(error), remedies=error.remedies) if isinstance(error, InputError) else None,
        retry=not isinstance(error, InputError | pickle.PicklingError),
    )
