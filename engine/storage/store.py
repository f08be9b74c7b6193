"""An application's bytes: in Redis while its quota lasts, and in files after that.

Bytes belong to a *group* (a shuffle, a block, a broadcast), which is one Redis hash and one directory, and is
freed as a whole. Every writer has a token of its own, so two attempts at one task never overwrite each other.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.core.units import KB, MB

CHUNK = 1 * MB  # Redis moves values of this size fastest
BATCH = 8 * MB  # the most that one command carries
INLINE = 16 * KB  # less than this travels inside the message that would have named it

# Each account has its own part of the quota, so that a big shuffle cannot push every cached block out.
CACHE, TRANSIT = "cache", "transit"
SHARES = {CACHE: 0.6, TRANSIT: 0.4}


def key_prefix(application: str) -> str:
    return f"app:{application}:"


@dataclass(frozen=True)
class StoreAccess:
    """What a supervisor tells a driver or a runner, so that it can open its application's store."""

    application: str
    url: str
    directory: str
    quota: int
    cluster_quota: int


class Origin(NamedTuple):
    """One writer's stream of bytes. Those before `on_disk_from` are in Redis, the rest in its file."""

    group: str
    token: str
    on_disk_from: int


class Extent(NamedTuple):
    origin: Origin
    position: int
    size: int

    @property
    def on_disk(self) -> bool:
        return self.position >= self.origin.on_disk_from

    def fields(self) -> list[str]:
        return [f"{self.origin.token}:{start}" for start in range(self.position, self.position + self.size, CHUNK)]


Parcel = bytes | Extent


class DataLost(Exception):
    """Bytes that were written are no longer there."""


def new_token() -> str:
    return os.urandom(6).hex()


class Store:
    def __init__(self, access: StoreAccess) -> None:
        from engine.storage.connection import connect  # slow, so a driver imports it while its sidecar starts

        self.access = access
        self.redis: Any = connect(access.url, timeout=None)  # no timeout, since a runner may be suspended mid-read
        self._prefix = key_prefix(access.application)
        self._usage = self.key("usage")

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
        fields = [field for extent in extents if not extent.on_disk for field in extent.fields()]
        chunks: list[bytes] = []
        for start in range(0, len(fields), step := 1024 if len(fields) <= 2 * len(extents) else BATCH // CHUNK):
            chunks += self.redis.hmget(self.key(extents[0].origin.group), fields[start : start + step])
        if None in chunks:
            raise DataLost(extents[0].origin.group)
        taken = 0
        for extent in extents:
            if extent.on_disk:
                yield self._read_file(extent)
            else:
                first, taken = taken, taken + -(-extent.size // CHUNK)
                yield b"".join(chunks[first:taken])

    def _read_file(self, extent: Extent) -> bytes:
        group, token, on_disk_from = extent.origin
        with suppress(FileNotFoundError), open(self.path(group, token), "rb") as file:
            file.seek(extent.position - on_disk_from)
            if len(data := file.read(extent.size)) == extent.size:
                return data
        raise DataLost(group)

    def missing(self, group: str, extents: Iterable[Extent]) -> set[str]:
        """The tokens of the writers that have lost any of these extents."""
        present = {field.decode() for field in self.redis.hkeys(self.key(group))}
        return {
            extent.origin.token
            for extent in extents
            if not (self._file_holds(extent) if extent.on_disk else present.issuperset(extent.fields()))
        }

    def _file_holds(self, extent: Extent) -> bool:
        group, token, on_disk_from = extent.origin
        try:
            return os.path.getsize(self.path(group, token)) >= extent.position - on_disk_from + extent.size
        except FileNotFoundError:
            return False

    def put(self, group: str, account: str, chunks: dict[str, memoryview]) -> bool:
        """Write to Redis unless that would pass the application's quota or the cluster's."""
        from redis import OutOfMemoryError

        with suppress(OutOfMemoryError):
            if self._reserve(group, account, sum(map(len, chunks.values()))):
                self.redis.hset(self.key(group), mapping=chunks)
                return True
        return False

    def _reserve(self, group: str, account: str, size: int) -> bool:
        pipe = self.redis.pipeline(transaction=False)
        pipe.hincrby(self._usage, account, size).hincrby(self._usage, group, size)
        if size >= INLINE:
            pipe.info("memory")
        used, _, *memory = pipe.execute()
        cluster_used = memory[0]["used_memory"] if memory else 0
        if used <= self.quota(account) and cluster_used + size <= self.access.cluster_quota:
            return True
        pipe.hincrby(self._usage, account, -size).hincrby(self._usage, group, -size).execute()
        return False

    def free(self, groups: Sequence[str], account: str = TRANSIT, files: bool = True) -> None:
        if not groups:
            return
        pipe = self.redis.pipeline()
        pipe.hmget(self._usage, groups).hdel(self._usage, *groups).unlink(*map(self.key, groups))
        if size := sum(int(size or 0) for size in pipe.execute()[0]):
            self.redis.hincrby(self._usage, account, -size)
        for group in groups if files else ():
            shutil.rmtree(self.path(group), ignore_errors=True)


class Writer:
    """Appends to one stream of a group: to Redis until it is refused, then to a file."""

    NEVER = 1 << 62

    def __init__(self, store: Store, group: str, account: str = TRANSIT, on_disk: bool = False) -> None:
        self._store, self._account = store, account
        self.origin = Origin(group, new_token(), 0 if on_disk else self.NEVER)
        self.size = 0

    @property
    def spilled(self) -> int:
        return max(0, self.size - self.origin.on_disk_from)

    def append(self, pieces: Sequence[bytes]) -> None:
        """Each piece becomes one extent, starting where the last one ended."""
        if self.origin.on_disk_from == self.NEVER and not self.append_in_memory(pieces):
            self.origin = self.origin._replace(on_disk_from=self.size)
        if self.origin.on_disk_from != self.NEVER:
            # Not makedirs: a late task must not bring back the directory of an application that has ended.
            with suppress(FileExistsError):
                os.mkdir(self._store.path(self.origin.group))
            with open(self._store.path(self.origin.group, self.origin.token), "ab") as file:
                file.writelines(pieces)
            self.size += sum(map(len, pieces))

    def append_in_memory(self, pieces: Sequence[bytes]) -> bool:
        chunks: dict[str, memoryview] = {}
        position = sent = self.size
        for piece in pieces:
            for start in range(0, len(piece), CHUNK):
                if position - sent >= BATCH:
                    if not self._store.put(self.origin.group, self._account, chunks):
                        return False
                    chunks, sent = {}, position
                chunk = chunks[f"{self.origin.token}:{position}"] = memoryview(piece)[start : start + CHUNK]
                position += len(chunk)
        if chunks and not self._store.put(self.origin.group, self._account, chunks):
            return False
        self.size = position
        return True
