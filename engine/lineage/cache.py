"""Reading and writing persisted partitions during a task, and the hot copies that a runner keeps between tasks."""

from __future__ import annotations

import pickle
from collections import OrderedDict, deque
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.lineage.accumulators import Ledger
from engine.storage import records
from engine.storage.blocks import Block, BlockChange, BlockId, BlockManager

if TYPE_CHECKING:
    from engine.lineage.node import LineageNode, Persistence
    from engine.lineage.task import Task


class HotBlocks:
    """The blocks that this runner used last: pickled batches or, for the libraries' arrays, the records themselves."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._size = capacity, 0
        self._kept: OrderedDict[BlockId, tuple[Block, list[Any]]] = OrderedDict()

    def get(self, block: Block) -> list[Any] | None:
        if (kept := self._kept.get(block.id)) and kept[0].version == block.version:
            self._kept.move_to_end(block.id)
            return kept[1]
        return None

    def wants(self, block: Block, persistence: Persistence) -> bool:
        """Pickled batches save only a fetch, so they get only a corner of the memory that tasks need."""
        if persistence.decoded:
            return block.size <= self._capacity
        return block.in_memory is not None and self._size + block.size <= self._capacity // 8

    def keep(self, block: Block, contents: list[Any]) -> None:
        self._drop(block.id)
        self._kept[block.id] = block, contents
        self._size += block.size
        while self._size > self._capacity:
            self._drop(next(iter(self._kept)))

    def keep_only(self, rdd_ids: Container[int]) -> None:
        for block_id in [block_id for block_id in self._kept if block_id.rdd not in rdd_ids]:
            self._drop(block_id)

    def _drop(self, block_id: BlockId) -> None:
        if kept := self._kept.pop(block_id, None):
            self._size -= kept[0].size


class TaskCache:
    def __init__(self, task: Task, hot: HotBlocks) -> None:
        self._task, self._hot = task, hot
        self._manager = BlockManager(task.store)
        self._unfinished: list[Iterator[Any]] = []
        self.changes: list[BlockChange] = []

    def get_or_compute(self, node: LineageNode, partition: int) -> Iterator[Any]:
        block_id, persistence = BlockId(node.id, partition), node.persistence
        assert persistence
        if block := self._manager.find(block_id, persistence.priority):
            if (found := self._read(block, persistence)) is not None:
                self.changes.append(BlockChange.of(block, used_here=True))
                self._task.metrics["blocks_read"] += 1
                self._task.ledger.blocks.update(pickle.loads(block.accumulated))
                return found
            self._manager.drop([block_id])
        self.changes.append(BlockChange(block_id))
        self._task.metrics["blocks_computed"] += 1
        ledger = Ledger()
        with self._adding_to(ledger):
            source = node.rebuild(partition, self._task)
        batches = self._store_in_passing(block_id, persistence, source, ledger, self._task.ledger)
        self._unfinished.append(batches)
        return chain.from_iterable(batches)

    def finish(self) -> None:
        """A task such as `take` stops early, but a block is a whole partition."""
        while self._unfinished:
            deque(self._unfinished.pop(), maxlen=0)

    def _read(self, block: Block, persistence: Persistence) -> Iterator[Any] | None:
        contents: Iterable[Any] | None = self._hot.get(block)
        if contents is None:
            if (contents := self._manager.read(block)) is None:
                return None
            if persistence.decoded:
                contents = records.unpickled(contents)
            if self._hot.wants(block, persistence):
                self._hot.keep(block, contents := list(contents))
        return iter(contents) if persistence.decoded else records.unpickled(contents)

    def _store_in_passing(
        self, block_id: BlockId, persistence: Persistence, source: Iterator[Any], ledger: Ledger, outer: Ledger
    ) -> Iterator[list[Any]]:
        """Each batch is pickled before it is passed on, so nothing downstream can change what is stored."""
        writer = self._manager.writer(block_id, persistence.level, persistence.priority, self._task.memory)
        batches = records.pickled_batches(source)
        contents: list[Any] = []
        size = 0
        while True:
            with self._adding_to(ledger):
                batch, data = next(batches, ([], b""))
            if not batch:
                break
            writer.append(data)
            if persistence.decoded and (size := size + len(data)) <= self._task.memory:
                contents += batch
            yield batch
        ledger.blocks.update({block_id: ledger.own} if ledger.own else {})
        outer.blocks.update(ledger.blocks)
        block, evicted = writer.close(records.dumps(ledger.blocks))
        self.changes += evicted
        if block:
            self.changes.append(BlockChange.of(block, used_here=True))
            if persistence.decoded and size <= self._task.memory:
                self._hot.keep(block, contents)

    @contextmanager
    def _adding_to(self, ledger: Ledger) -> Iterator[None]:
        outer, self._task.ledger = self._task.ledger, ledger
        try:
            yield
        finally:
            self._task.ledger = outer
