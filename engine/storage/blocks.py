"""Blocks: the persisted partitions of RDDs, and their eviction.

Each block is a group in the store. One hash describes them all, and one sorted set orders those in memory for
eviction: lowest priority first, then least recently used.
"""

import os
import pickle
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import IO, NamedTuple

from engine.storage.level import StorageLevel
from engine.storage.store import CACHE, DataLost, Extent, Origin, Store, Writer, new_token

PRIORITIES = range(-100, 101)
_PRIORITY_STEP = 1e10  # more seconds than any clock shows, so that priority outranks recency


class BlockId(NamedTuple):
    rdd: int
    partition: int

    def __str__(self) -> str:
        return f"rdd_{self.rdd}_{self.partition}"


class Block(NamedTuple):
    id: BlockId
    version: str
    level: StorageLevel
    priority: int
    sizes: tuple[int, ...]  # of its batches
    in_memory: Origin | None
    on_disk: tuple[Origin, ...]
    accumulated: bytes  # what computing it added to accumulators, for whichever task reports it first

    @property
    def group(self) -> str:
        return f"{self.id}-{self.version}"

    @property
    def size(self) -> int:
        return sum(self.sizes)


class BlockChange(NamedTuple):
    """What a task tells the driver about a block. No bytes anywhere means that it is gone."""

    block: BlockId
    memory: int = 0
    disk: int = 0
    used_here: bool = False

    @classmethod
    def of(cls, block: Block, used_here: bool) -> "BlockChange":
        return cls(block.id, block.size * bool(block.in_memory), block.size * len(block.on_disk), used_here)


class BlockManager:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._index, self._order = store.key("blocks"), store.key("eviction-order")

    def find(self, block_id: BlockId, priority: int = 0) -> Block | None:
        """Look a block up, which counts as using it."""
        pipe = self.store.redis.pipeline(transaction=False)
        pipe.hget(self._index, str(block_id)).zadd(self._order, {str(block_id): _rank(priority)}, xx=True)
        described = pipe.execute()[0]
        return pickle.loads(described) if described else None

    def read(self, block: Block) -> Iterable[bytes] | None:
        """Its batches from the first copy that is whole. Once this returns, an eviction cannot take them away."""
        if block.in_memory:
            with suppress(DataLost):
                return self._read_memory(block, block.in_memory)
        for copy in block.on_disk:
            with suppress(FileNotFoundError):
                file = open(self.store.path(copy.group, copy.token), "rb")  # noqa: SIM115
                if os.fstat(file.fileno()).st_size == block.size:
                    return _batches(file, block.sizes)
                file.close()
        return None

    def _read_memory(self, block: Block, origin: Origin) -> list[bytes]:
        positions = accumulate(block.sizes, initial=0)
        return list(self.store.read(Extent(origin, *place) for place in zip(positions, block.sizes)))

    def writer(self, block_id: BlockId, level: StorageLevel, priority: int, memory_limit: int) -> "BlockWriter":
        return BlockWriter(self, Block(block_id, new_token(), level, priority, (), None, (), b""), memory_limit)

    def publish(self, block: Block) -> bool:
        """Make a written block visible, unless another task was first."""
        if not self.store.redis.hsetnx(self._index, str(block.id), pickle.dumps(block)):
            self.store.free([block.group], CACHE)
            return False
        if block.in_memory:
            self.store.redis.zadd(self._order, {str(block.id): _rank(block.priority)})
        return True

    def make_room(self, newcomer: Block, size: int) -> list[BlockChange]:
        """Evict until `size` more bytes fit, or evict nothing if they never would.

        An RDD never evicts its own blocks: a scan of one that is too big would push out each just before its turn.
        """
        needed = self.store.used(CACHE) + size - self.store.quota(CACHE)
        if needed <= 0:
            return []
        names = self.store.redis.zrangebyscore(self._order, "-inf", (newcomer.priority + 1) * _PRIORITY_STEP)
        victims = []
        for described in self.store.redis.hmget(self._index, names) if names else ():
            if described and (block := pickle.loads(described)).id.rdd != newcomer.id.rdd:
                victims.append(block)
                if (needed := needed - block.size) <= 0:
                    return [change for victim in victims if (change := self._evict(victim))]
        return []

    def _evict(self, block: Block) -> BlockChange | None:
        if not block.in_memory or not self.store.redis.zrem(self._order, str(block.id)):
            return None  # another task is evicting it
        evicted = block._replace(in_memory=None)
        if block.level.useDisk:
            with suppress(DataLost):
                copy = Writer(self.store, block.group, on_disk=True)
                copy.append(self._read_memory(block, block.in_memory))
                evicted = evicted._replace(on_disk=(*block.on_disk, copy.origin))
        if evicted.on_disk:
            self.store.redis.hset(self._index, str(block.id), pickle.dumps(evicted))
            self.store.free([block.group], CACHE, files=False)
        else:
            self.drop([block.id])
        return BlockChange.of(evicted, used_here=False)

    def drop(self, block_ids: Iterable[BlockId]) -> None:
        if names := list(map(str, block_ids)):
            pipe = self.store.redis.pipeline()
            described = pipe.hmget(self._index, names).hdel(self._index, *names).zrem(self._order, *names).execute()[0]
            self.store.free([pickle.loads(block).group for block in described if block], CACHE)


class BlockWriter:
    """Takes a partition's batches as they are computed, and puts them where the storage level says."""

    def __init__(self, manager: BlockManager, block: Block, memory_limit: int) -> None:
        self._manager, self._block, self._sizes = manager, block, list[int]()
        self._memory_limit = min(memory_limit, manager.store.quota(CACHE))
        self._held: list[bytes] | None = [] if block.level.useMemory else None  # None once it cannot go to memory
        self._size = 0
        copies = block.level.replication - block.level.useMemory
        self._copies = [Writer(manager.store, block.group, on_disk=True) for _ in range(copies)]

    def append(self, batch: bytes) -> None:
        self._sizes.append(len(batch))
        self._size += len(batch)
        for copy in self._copies:
            copy.append([batch])
        if self._held is not None:
            self._held.append(batch)
            if self._size > self._memory_limit:
                self._give_up_memory(self._held)

    def _give_up_memory(self, held: list[bytes]) -> None:
        self._held = None
        if self._block.level.useDisk:
            self._copies.append(Writer(self._manager.store, self._block.group, on_disk=True))
            self._copies[-1].append(held)

    def close(self, accumulated: bytes) -> tuple[Block | None, list[BlockChange]]:
        """The block, if it was stored, and those that were evicted for it."""
        if not self._sizes:
            self.append(pickle.dumps([]))
        block, evicted = self._block._replace(sizes=tuple(self._sizes), accumulated=accumulated), []
        if self._held is not None:
            for _ in range(3):  # another task may take the room that this one has made
                evicted += self._manager.make_room(block, self._size)
                memory = Writer(self._manager.store, block.group, CACHE)
                if memory.append_in_memory(self._held):
                    block = block._replace(in_memory=memory.origin)
                    break
                self._manager.store.free([block.group], CACHE, files=False)
            else:
                self._give_up_memory(self._held)
        block = block._replace(on_disk=tuple(copy.origin for copy in self._copies))
        stored = (block.in_memory or block.on_disk) and self._manager.publish(block)
        return block if stored else None, evicted


def _rank(priority: int) -> float:
    return priority * _PRIORITY_STEP + time.time()


def _batches(file: IO[bytes], sizes: Iterable[int]) -> Iterator[bytes]:
    with file:
        yield from map(file.read, sizes)
