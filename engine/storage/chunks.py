"""Where an application's chunks are held: the interface, and its form for one Redis. See also cluster_chunks.py."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from engine.core.units import KB, MB

BLOCK_GROUPS, SHUFFLE_GROUPS = "rdd_", "shuffle_"  # how their names start
_SMALL_WRITE = 16 * KB  # asking how full Redis is would cost more than such a write does
_PLENTY = 256 * MB
_SECONDS_TO_FILL_PLENTY = 0.1  # at the least, however many others are writing, since Redis has one thread


class Chunks(ABC):
    """A chunk is known by its group and its field. The field starts with its writer's token, and a colon."""

    @abstractmethod
    def write(self, group: str, chunks: dict[str, memoryview]) -> bool:
        """They are all one writer's. False if there is no room for them."""

    @abstractmethod
    def read(self, group: str, fields: Sequence[str]) -> list[bytes | None]:
        """None stands for a chunk that is lost."""

    @abstractmethod
    def fields(self, group: str) -> set[str]:
        """Those that can be read."""

    @abstractmethod
    def delete(self, groups: Sequence[str]) -> None:
        """With all their chunks."""

    @abstractmethod
    def close(self) -> None:
        """Close its connections."""


class Headroom:
    """Whether one Redis server has room for a write. While it has plenty, it is not asked again for each."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._spare = 0  # bytes, at the last asking, less those written since
        self._asked_at = 0.0

    def admits(self, redis: Any, chunks: dict[str, memoryview]) -> bool:
        size = sum(map(len, chunks.values()))
        if size < _SMALL_WRITE:
            return True
        if self._spare - size < _PLENTY or time.monotonic() > self._asked_at + _SECONDS_TO_FILL_PLENTY:
            self._asked_at = time.monotonic()
            self._spare = self._limit - redis.info("memory")["used_memory"]
        self._spare -= size
        return self._spare >= 0


class RedisChunks(Chunks):
    """Each group is one hash."""

    def __init__(self, redis: Any, prefix: str, limit: int) -> None:
        self._redis = redis
        self._prefix = prefix
        self._headroom = Headroom(limit)

    def write(self, group: str, chunks: dict[str, memoryview]) -> bool:
        if not self._headroom.admits(self._redis, chunks):
            return False
        self._redis.hset(self._prefix + group, mapping=chunks)
        return True

    def read(self, group: str, fields: Sequence[str]) -> list[bytes | None]:
        return self._redis.hmget(self._prefix + group, fields)

    def fields(self, group: str) -> set[str]:
        return {field.decode() for field in self._redis.hkeys(self._prefix + group)}

    def delete(self, groups: Sequence[str]) -> None:
        self._redis.unlink(*[self._prefix + group for group in groups])

    def close(self) -> None:
        self._redis.close()
