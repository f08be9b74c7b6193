"""A runner: the process that runs one application's tasks on one slot, and keeps its hot blocks between them."""

import gc
import importlib
import os
import sys
import time
from typing import Any

from engine import activate
from engine.core import this_process
from engine.core.channel import Channel
from engine.core.hiding import hide
from engine.lineage.cache import HotBlocks
from engine.lineage.task import Task, failure
from engine.scheduler.messages import TaskReport
from engine.scheduler.ticket import StageCode
from engine.storage import records
from engine.storage.store import INLINE, Store, StoreAccess, new_token


class Runner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._hot: HotBlocks | None = None
        self._broadcasts: dict[int, Any] = {}
        self._import_paths: list[str] = []
        self._ticket = b""

    def run(self, identity: dict[str, Any], ticket: bytes) -> tuple[dict[str, Any], bytes]:
        """The message for the slot, and the report for the driver."""
        cpu_before = time.process_time()
        metrics: dict[str, int] = {}
        try:
            if ticket != self._ticket:
                self._enter_stage(StageCode.redeem(ticket, self._store))
                self._ticket = ticket
            assert self._hot
            task = Task(identity, self._stage, self._store, self._hot, self._broadcasts)
            (outcome, report), metrics = task.run(), task.metrics
            payload = self._pack(report)
        except Exception as error:
            outcome, report = "failed", failure(error)
            payload = self._pack(report)
        metrics["cpu_microseconds"] = int((time.process_time() - cpu_before) * 1e6)
        sys.stdout.flush()
        sys.stderr.flush()
        return {"outcome": outcome, "metrics": metrics, "error": str(report.error or "")}, payload

    def _pack(self, report: TaskReport) -> bytes:
        data = records.dumps(report)
        return data if len(data) < 2 * INLINE else records.dumps(self._store.pack(f"report_{new_token()}", data))

    def _enter_stage(self, stage: StageCode) -> None:
        self._stage, environment = stage, stage.environment
        if environment.import_paths != self._import_paths:
            self._import_paths = environment.import_paths
            sys.path[:] = dict.fromkeys([*environment.import_paths, *sys.path])
            importlib.invalidate_caches()
        if self._hot is None:
            self._hot = HotBlocks(environment.task_memory)
            os.environ.update(environment.variables)
            time.tzset()
            hide(environment.hidden_packages)
        rdds, broadcasts = map(set, stage.in_use)
        self._hot.keep_only(rdds)
        for broadcast_id in self._broadcasts.keys() - broadcasts:
            del self._broadcasts[broadcast_id]


def main(channel: Channel, spec: dict[str, Any]) -> None:
    activate()
    this_process.is_runner = True
    # Tasks make millions of small containers and few cycles. At its usual pace the collector takes half their time.
    gc.set_threshold(200_000, 50, 100)
    store = Store(StoreAccess(**spec["store"]))
    this_process.files_directory = store.path("files")
    runner = Runner(store)
    while True:
        channel.send(*runner.run(*channel.receive()))
