"""An application's bytes: in Redis while its quota lasts, and in files after that.

Bytes belong to a *group* (a shuffle, a block, a broadcast), which has a place in Redis and a directory, and is
freed as a whole. A `Writer` appends one stream of bytes to a group. Every writer has a random *token* of its own, so
two attempts at one task never overwrite each other. A reader asks for an `Extent`, which is a stretch of a stream.

In Redis, a stream is cut into *chunks*, each named `token:position`. On disk, a stream is one file in the directory,
named by the token.

Blocks and shuffles, which lineage can make again, may be on a Redis Cluster. All else stays in the control Redis.
"""

import math
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from engine.core.units import KB, MB
from engine.storage.chunks import BLOCK_GROUPS, SHUFFLE_GROUPS, Chunks, RedisChunks

CHUNK = 1 * MB  # Redis moves values of this size fastest
BATCH = 8 * MB  # the most that one command carries
INLINE = 16 * KB  # less than this travels inside the message that would have named it
SMALL_CHUNKS_PER_READ = 1024
SOCKET_BUFFER = 256 * KB  # about as much as the kernel holds for a socket, so one call takes it all

# Each account has its own part of the quota, so that a big shuffle cannot push every cached block out.
CACHE = "cache"  # blocks
TRANSIT = "transit"  # shuffles, broadcasts, results and all else
SHARES = {CACHE: 0.6, TRANSIT: 0.4}


def key_prefix(application: str) -> str:
    return f"app:{application}:"


@dataclass(frozen=True)
class StoreAccess:
    """What a supervisor tells a driver or a runner, so that it can open its application's store."""

    application: str
    url: str
    directory: str
    quota: int  # bytes of Redis for this application
    cluster_quota: int  # and of each Redis server, for all applications together
    cluster_url: str = ""  # of the Redis Cluster, if there is one


class Origin(NamedTuple):
    """One writer's stream of bytes. Those before `on_disk_from` are in Redis, the rest in its file."""

    group: str
    token: str
    on_disk_from: int


class Extent(NamedTuple):
    """`size` bytes of a stream, from `position`. They are all in Redis or all on disk."""

    origin: Origin
    position: int
    size: int

    @property
    def on_disk(self) -> bool:
        return self.position >= self.origin.on_disk_from

    def fields(self) -> list[str]:
        """The names of its chunks in the group's hash."""
        return [f"{self.origin.token}:{start}" for start in range(self.position, self.position + self.size, CHUNK)]


Parcel = bytes | Extent  # a few bytes themselves, or where many are stored


class DataLost(Exception):
    """Bytes that were written are no longer there."""


def new_token() -> str:
    return os.urandom(6).hex()


class Store:
    """One process's connection to its application's bytes."""

    def __init__(self, access: StoreAccess) -> None:
        from engine.storage.connection import connect  # slow, so a driver imports it while its sidecar starts

        self.access = access
        # It has no timeout, since a runner may be suspended in the middle of a read.
        self.redis: Any = connect(access.url, timeout=None, read_size=SOCKET_BUFFER)
        self._prefix = key_prefix(access.application)
        self._usage = self.key("usage")  # a hash of the bytes that each account, and each group, has in Redis
        self._lasting = RedisChunks(self.redis, self._prefix, access.cluster_quota)
        self._recomputable: Chunks = self._lasting
        if access.cluster_url:
            from engine.storage.cluster_chunks import ClusterChunks  # as slow

            self._recomputable = ClusterChunks(access.cluster_url, self._prefix, access.cluster_quota)

    def _chunks_of(self, group: str) -> Chunks:
        return self._recomputable if group.startswith((BLOCK_GROUPS, SHUFFLE_GROUPS)) else self._lasting

    def close(self) -> None:
        self._lasting.close()
        self._recomputable.close()

    def key(self, name: str) -> str:
        return self._prefix + name

    def path(self, *names: str) -> str:
        return os.path.join(self.access.directory, *names)

    def quota(self, account: str) -> int:
        return int(self.access.quota * SHARES[account])

    def used(self, account: str) -> int:
        return int(self.redis.hget(self._usage, account) or 0)

    def pack(self, group: str, data: bytes) -> Parcel:
        """Something small enough for a message, from which `unpack` gets `data` back."""
        if len(data) < INLINE:
            return data
        writer = Writer(self, group)
        writer.append([data])
        return Extent(writer.origin, 0, len(data))

    def unpack(self, parcel: Parcel) -> bytes:
        return parcel if isinstance(parcel, bytes) else next(self.read([parcel]))

    def read(self, extents: Iterable[Extent]) -> Iterator[bytes]:
        """The bytes of extents of one group, in order, fetched a batch at a time."""
        batch: list[Extent] = []
        size = 0
        for extent in extents:
            batch.append(extent)
            size += extent.size
            if size >= BATCH:
                yield from self._read_batch(batch)
                batch, size = [], 0
        yield from self._read_batch(batch)

    def _read_batch(self, extents: list[Extent]) -> Iterator[bytes]:
        chunks = self._fetch_chunks(extents)
        start = 0
        for extent in extents:
            if extent.on_disk:
                yield self._read_file(extent)
            else:
                end = start + math.ceil(extent.size / CHUNK)
                yield b"".join(chunks[start:end])
                start = end

    def _fetch_chunks(self, extents: list[Extent]) -> list[bytes]:
        """The chunks of those extents that are in Redis, in order."""
        fields = [field for extent in extents if not extent.on_disk for field in extent.fields()]
        if not fields:
            return []
        # Extents of a chunk or two add up to about BATCH bytes, so one command can ask for many. One long extent may
        # be far bigger than that, so its full chunks are fetched a few at a time.
        extents_are_short = len(fields) <= 2 * len(extents)
        fields_per_command = SMALL_CHUNKS_PER_READ if extents_are_short else BATCH // CHUNK

        group = extents[0].origin.group
        chunks: list[Any] = []
        for start in range(0, len(fields), fields_per_command):
            chunks += self._chunks_of(group).read(group, fields[start : start + fields_per_command])
        if None in chunks:
            raise DataLost(group)
        return chunks

    def _read_file(self, extent: Extent) -> bytes:
        group, token, on_disk_from = extent.origin
        with suppress(FileNotFoundError), open(self.path(group, token), "rb") as file:
            file.seek(extent.position - on_disk_from)
            data = file.read(extent.size)
            if len(data) == extent.size:
                return data
        raise DataLost(group)

    def missing(self, group: str, extents: Iterable[Extent]) -> set[str]:
        """The tokens of the writers that have lost any of these extents."""
        fields_in_redis = self._chunks_of(group).fields(group)
        lost_tokens = set()
        for extent in extents:
            is_there = self._file_holds(extent) if extent.on_disk else fields_in_redis.issuperset(extent.fields())
            if not is_there:
                lost_tokens.add(extent.origin.token)
        return lost_tokens

    def _file_holds(self, extent: Extent) -> bool:
        group, token, on_disk_from = extent.origin
        end_in_file = extent.position - on_disk_from + extent.size
        try:
            return os.path.getsize(self.path(group, token)) >= end_in_file
        except FileNotFoundError:
            return False

    def put(self, group: str, account: str, chunks: dict[str, memoryview]) -> bool:
        """Write chunks to Redis. False if that would pass the application's quota or the cluster's."""
        from redis import OutOfMemoryError  # slow to import, as in `__init__`

        size = sum(map(len, chunks.values()))
        with suppress(OutOfMemoryError):
            # The size is counted first, and taken off again if it does not fit. So two tasks never take the same room.
            is_within_quota = self._count(group, account, size) <= self.quota(account)
            if is_within_quota and self._chunks_of(group).write(group, chunks):
                return True
            self._count(group, account, -size)
        return False

    def _count(self, group: str, account: str, size: int) -> int:
        """Add to the usage. It gives the account's."""
        pipe = self.redis.pipeline(transaction=False)
        pipe.hincrby(self._usage, account, size)
        pipe.hincrby(self._usage, group, size)
        return pipe.execute()[0]

    def free(self, groups: Sequence[str], account: str = TRANSIT, files: bool = True) -> None:
        """Delete these groups from Redis and, with `files`, from the disk."""
        if not groups:
            return
        pipe = self.redis.pipeline()
        pipe.hmget(self._usage, groups)
        pipe.hdel(self._usage, *groups)
        group_sizes, _ = pipe.execute()
        for chunks, alike in groupby(groups, self._chunks_of):
            chunks.delete(list(alike))

        freed = sum(int(size or 0) for size in group_sizes)
        if freed:
            self.redis.hincrby(self._usage, account, -freed)
        if files:
            for group in groups:
                shutil.rmtree(self.path(group), ignore_errors=True)


class Writer:
    """Appends to one stream of a group: to Redis until it is refused, then to a file."""

    NEVER = 1 << 62  # as `on_disk_from`, a position that no stream reaches

    def __init__(self, store: Store, group: str, account: str = TRANSIT, on_disk: bool = False) -> None:
        self._store = store
        self._account = account
        self.origin = Origin(group, new_token(), on_disk_from=0 if on_disk else self.NEVER)
        self.size = 0

    @property
    def spilled(self) -> int:
        """How many of its bytes are on disk."""
        return max(0, self.size - self.origin.on_disk_from)

    def append(self, pieces: Sequence[bytes]) -> None:
        """Each piece becomes one extent, starting where the last one ended."""
        if self.origin.on_disk_from == self.NEVER:
            if self.append_in_memory(pieces):
                return
            self.origin = self.origin._replace(on_disk_from=self.size)
        self._append_on_disk(pieces)

    def append_in_memory(self, pieces: Sequence[bytes]) -> bool:
        """False if Redis has no room for them all, in which case the stream has not grown."""
        group, token, _ = self.origin
        unsent: dict[str, memoryview] = {}
        position = self.size
        sent_up_to = position
        for piece in pieces:
            for start in range(0, len(piece), CHUNK):
                if position - sent_up_to >= BATCH:
                    if not self._store.put(group, self._account, unsent):
                        return False
                    unsent = {}
                    sent_up_to = position
                chunk = memoryview(piece)[start : start + CHUNK]
                unsent[f"{token}:{position}"] = chunk
                position += len(chunk)
        if unsent and not self._store.put(group, self._account, unsent):
            return False
        self.size = position
        return True

    def _append_on_disk(self, pieces: Sequence[bytes]) -> None:
        group, token, _ = self.origin
        # Not makedirs: a late task must not bring back the directory of an application that has ended.
        with suppress(FileExistsError):
            os.mkdir(self._store.path(group))
        with open(self._store.path(group, token), "ab") as file:
            file.writelines(pieces)
        self.size += sum(map(len, pieces))
