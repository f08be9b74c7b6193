"""Where an application's chunks are held: the interface, and its form for one Redis. See also cluster_chunks.py."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from engine.core.units import KB

BLOCK_GROUPS, SHUFFLE_GROUPS = "rdd_", "shuffle_"  # how their names start
_SMALL_WRITE = 16 * KB  # asking how full Redis is would cost more than such a write does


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


def has_room(redis: Any, chunks: dict[str, memoryview], limit: int) -> bool:
    size = sum(map(len, chunks.values()))
    return size < _SMALL_WRITE or redis.info("memory")["used_memory"] + size <= limit


class RedisChunks(Chunks):
    """Each group is one hash."""

    def __init__(self, redis: Any, prefix: str, limit: int) -> None:
        self._redis = redis
        self._prefix = prefix
        self._limit = limit

    def write(self, group: str, chunks: dict[str, memoryview]) -> bool:
        if not has_room(self._redis, chunks, self._limit):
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
