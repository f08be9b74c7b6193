"""Reading and writing persisted partitions during a task, and the hot copies that a runner keeps between tasks."""

from __future__ import annotations

import pickle
from collections import OrderedDict, deque
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.lineage.ledger import Ledger
from engine.storage import records
from engine.storage.blocks import Block, BlockChange, BlockId, BlockManager

if TYPE_CHECKING:
    from engine.lineage.node import LineageNode, Persistence
    from engine.lineage.task import Task


class _HotCopy(NamedTuple):
    block: Block
    contents: list[Any]  # pickled batches or, if the RDD is kept decoded, records


class HotBlocks:
    """Copies of the blocks that this runner used last. When it is full, the least recently used is dropped."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._size = 0
        self._copies: OrderedDict[BlockId, _HotCopy] = OrderedDict()  # least recently used first

    def get(self, block: Block) -> list[Any] | None:
        copy = self._copies.get(block.id)
        if copy is None or copy.block.version != block.version:
            return None
        self._copies.move_to_end(block.id)
        return copy.contents

    def wants(self, block: Block, persistence: Persistence) -> bool:
        """Whether a copy is worth keeping. Pickled batches save only a fetch, so they get an eighth of the room."""
        if persistence.decoded:
            return block.size <= self._capacity
        return block.in_memory is not None and self._size + block.size <= self._capacity // 8

    def keep(self, block: Block, contents: list[Any]) -> None:
        self._drop(block.id)
        self._copies[block.id] = _HotCopy(block, contents)
        self._size += block.size
        while self._size > self._capacity:
            least_recently_used = next(iter(self._copies))
            self._drop(least_recently_used)

    def keep_only(self, rdd_ids: Container[int]) -> None:
        """Drop the copies of every other RDD's blocks."""
        unwanted = [block_id for block_id in self._copies if block_id.rdd not in rdd_ids]
        for block_id in unwanted:
            self._drop(block_id)

    def _drop(self, block_id: BlockId) -> None:
        if copy := self._copies.pop(block_id, None):
            self._size -= copy.block.size


class TaskCache:
    """One task's access to blocks. `changes` is what the task will tell the driver about them."""

    def __init__(self, task: Task, hot: HotBlocks) -> None:
        self._task = task
        self._hot = hot
        self._manager = BlockManager(task.store)
        self._unfinished: list[Iterator[list[Any]]] = []  # the batches of each block that is being computed
        self.changes: list[BlockChange] = []

    def get_or_compute(self, node: LineageNode, partition: int) -> Iterator[Any]:
        """The records of a persisted partition: read from its block, or else computed and stored as one."""
        persistence = node.persistence
        assert persistence
        block_id = BlockId(node.id, partition)
        cached = self._get(block_id, persistence)
        if cached is not None:
            return cached

        self.changes.append(BlockChange(block_id))  # there is no such block, whatever the driver believes
        self._task.metrics["blocks_computed"] += 1
        ledger = Ledger()
        with self._adding_to(ledger):
            source = node.rebuild(partition, self._task)
        batches = self._store_while_yielding(block_id, persistence, source, ledger, self._task.ledger)
        self._unfinished.append(batches)
        return chain.from_iterable(batches)

    def finish(self) -> None:
        """Compute the rest of each block. A task such as `take` stops early, but a block is a whole partition."""
        while self._unfinished:
            deque(self._unfinished.pop(), maxlen=0)  # reads to the end, and keeps nothing

    def _get(self, block_id: BlockId, persistence: Persistence) -> Iterator[Any] | None:
        block = self._manager.find(block_id, persistence.priority)
        if block is None:
            return None
        cached = self._read(block, persistence)
        if cached is None:  # it is listed, but its bytes are lost
            self._manager.drop([block_id])
            return None
        self.changes.append(BlockChange.of(block, used_here=True))
        self._task.metrics["blocks_read"] += 1
        self._task.ledger.blocks.update(pickle.loads(block.accumulated))
        return cached

    def _read(self, block: Block, persistence: Persistence) -> Iterator[Any] | None:
        """The block's records, from this runner's own copy if it has one."""
        contents: Iterable[Any] | None = self._hot.get(block)
        if contents is None:
            batches = self._manager.read(block)
            if batches is None:
                return None
            contents = records.unpickled(batches) if persistence.decoded else batches
            if self._hot.wants(block, persistence):
                contents = list(contents)
                self._hot.keep(block, contents)
        return iter(contents) if persistence.decoded else records.unpickled(contents)

    def _store_while_yielding(
        self, block_id: BlockId, persistence: Persistence, source: Iterator[Any], ledger: Ledger, outer_ledger: Ledger
    ) -> Iterator[list[Any]]:
        """Write the records as a block, and pass them on in batches.

        Each batch is pickled before it is passed on, so nothing downstream can change what is stored. What `source`
        adds to accumulators goes into `ledger`, to be stored with the block.
        """
        writer = self._manager.writer(block_id, persistence.level, persistence.priority, self._task.memory)
        batches = records.pickled_batches(source)
        decoded: list[Any] = []
        size = 0
        while True:
            with self._adding_to(ledger):
                batch, data = next(batches, ([], b""))
            if not batch:
                break
            writer.append(data)
            size += len(data)
            if persistence.decoded and size <= self._task.memory:
                decoded += batch
            yield batch

        if ledger.own:
            ledger.blocks[block_id] = ledger.own
        outer_ledger.blocks.update(ledger.blocks)
        block, evicted = writer.close(records.dumps(ledger.blocks))
        self.changes += evicted
        if block:
            self.changes.append(BlockChange.of(block, used_here=True))
            if persistence.decoded and size <= self._task.memory:
                self._hot.keep(block, decoded)

    @contextmanager
    def _adding_to(self, ledger: Ledger) -> Iterator[None]:
        """Within this, what the task adds to accumulators goes into `ledger`."""
        outer = self._task.ledger
        self._task.ledger = ledger
        try:
            yield
        finally:
            self._task.ledger = outer
