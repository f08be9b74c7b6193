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

from engine.storage.chunks import BLOCK_GROUPS
from engine.storage.level import StorageLevel
from engine.storage.store import CACHE, DataLost, Extent, Origin, Store, Writer, new_token

PRIORITIES = range(-100, 101)
_PRIORITY_STEP = 1e10  # more seconds than any clock shows, so that priority outranks recency


class BlockId(NamedTuple):
    rdd: int
    partition: int

    def __str__(self) -> str:
        return f"{BLOCK_GROUPS}{self.rdd}_{self.partition}"


class Block(NamedTuple):
    """Where a persisted partition's pickled batches are."""

    id: BlockId
    version: str  # different each time that the partition is computed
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
        memory = block.size if block.in_memory else 0
        disk = block.size * len(block.on_disk)
        return cls(block.id, memory, disk, used_here)


class BlockManager:
    """Finds, reads and evicts an application's blocks. Its state is all in Redis, so any process can make one."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._index = store.key("blocks")  # a hash from each block's name to its pickled `Block`
        self._order = store.key("eviction-order")  # a sorted set of the names of those in memory

    def find(self, block_id: BlockId, priority: int = 0) -> Block | None:
        """Look a block up, which counts as using it."""
        pipe = self.store.redis.pipeline(transaction=False)
        pipe.hget(self._index, str(block_id))
        pipe.zadd(self._order, {str(block_id): _rank(priority)}, xx=True)  # xx: only if it is already in the set
        pickled, _ = pipe.execute()
        return pickle.loads(pickled) if pickled else None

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
        extents = (Extent(origin, position, size) for position, size in zip(positions, block.sizes))
        return list(self.store.read(extents))

    def writer(self, block_id: BlockId, level: StorageLevel, priority: int, memory_limit: int) -> "BlockWriter":
        empty = Block(block_id, new_token(), level, priority, sizes=(), in_memory=None, on_disk=(), accumulated=b"")
        return BlockWriter(self, empty, memory_limit)

    def publish(self, block: Block) -> bool:
        """Make a written block visible, unless another task was first."""
        if not self.store.redis.hsetnx(self._index, str(block.id), pickle.dumps(block)):
            self.store.free([block.group], CACHE)
            return False
        if block.in_memory:
            self.store.redis.zadd(self._order, {str(block.id): _rank(block.priority)})
        return True

    def make_room(self, newcomer: Block, size: int) -> list[BlockChange]:
        """Evict until `size` more bytes fit, or evict nothing if they never would."""
        needed = self.store.used(CACHE) + size - self.store.quota(CACHE)
        if needed <= 0:
            return []
        changes = [self._evict(victim) for victim in self._choose_victims(newcomer, needed)]
        return [change for change in changes if change]

    def _choose_victims(self, newcomer: Block, needed: int) -> list[Block]:
        """The first blocks in the order of eviction that together free `needed` bytes, or none if they cannot.

        An RDD never evicts its own blocks: a scan of one that is too big would push out each just before its turn.
        """
        rank_of_next_priority = (newcomer.priority + 1) * _PRIORITY_STEP
        names = self.store.redis.zrangebyscore(self._order, "-inf", rank_of_next_priority)
        if not names:
            return []
        victims = []
        for pickled in self.store.redis.hmget(self._index, names):
            if not pickled:  # another task has just dropped it
                continue
            block: Block = pickle.loads(pickled)
            if block.id.rdd != newcomer.id.rdd:
                victims.append(block)
                needed -= block.size
                if needed <= 0:
                    return victims
        return []

    def _evict(self, block: Block) -> BlockChange | None:
        """Take a block out of memory, and move it to disk if its storage level allows."""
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
        """Delete these blocks, from memory and from disk."""
        names = [str(block_id) for block_id in block_ids]
        if not names:
            return
        pipe = self.store.redis.pipeline()
        pipe.hmget(self._index, names)
        pipe.hdel(self._index, *names)
        pipe.zrem(self._order, *names)
        pickled_blocks, _, _ = pipe.execute()
        groups = [pickle.loads(pickled).group for pickled in pickled_blocks if pickled]
        self.store.free(groups, CACHE)


class BlockWriter:
    """Takes a partition's batches as they are computed, and puts them where the storage level says."""

    def __init__(self, manager: BlockManager, block: Block, memory_limit: int) -> None:
        self._manager = manager
        self._block = block
        self._memory_limit = min(memory_limit, manager.store.quota(CACHE))
        self._sizes: list[int] = []
        self._size = 0
        # Batches for memory wait here until the block's size is known. None once it cannot go to memory.
        self._held: list[bytes] | None = [] if block.level.useMemory else None
        disk_copies = block.level.replication - 1 if block.level.useMemory else block.level.replication
        self._copies = [Writer(manager.store, block.group, on_disk=True) for _ in range(disk_copies)]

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
            copy = Writer(self._manager.store, self._block.group, on_disk=True)
            copy.append(held)
            self._copies.append(copy)

    def close(self, accumulated: bytes) -> tuple[Block | None, list[BlockChange]]:
        """The block, if it was stored, and those that were evicted for it."""
        if not self._sizes:
            self.append(pickle.dumps([]))
        in_memory = None
        evicted: list[BlockChange] = []
        if self._held is not None:
            in_memory, evicted = self._write_to_memory(self._held)
        on_disk = tuple(copy.origin for copy in self._copies)
        block = self._block._replace(
            sizes=tuple(self._sizes), in_memory=in_memory, on_disk=on_disk, accumulated=accumulated
        )
        if (in_memory or on_disk) and self._manager.publish(block):
            return block, evicted
        return None, evicted

    def _write_to_memory(self, held: list[bytes]) -> tuple[Origin | None, list[BlockChange]]:
        """Where the batches went, if there was room, and the blocks that were evicted for them."""
        store = self._manager.store
        evicted = []
        for _ in range(3):  # another task may take the room that this one has made
            evicted += self._manager.make_room(self._block, self._size)
            writer = Writer(store, self._block.group, CACHE)
            if writer.append_in_memory(held):
                return writer.origin, evicted
            store.free([self._block.group], CACHE, files=False)
        self._give_up_memory(held)
        return None, evicted


def _rank(priority: int) -> float:
    """The place in the order of eviction of a block that is used at this moment. The lowest goes first."""
    return priority * _PRIORITY_STEP + time.time()


def _batches(file: IO[bytes], sizes: Iterable[int]) -> Iterator[bytes]:
    with file:
        yield from map(file.read, sizes)
