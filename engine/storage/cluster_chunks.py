"""Chunks on a Redis Cluster, which decides by a key's name on which node it lies.

A shuffle is several hashes, so that it spreads over the nodes. All of one map task's output is in one of them, so a
node's loss costs only the tasks that wrote to it. A node that fails is no error: what was to be written to it goes to
disk, and what was to be read from it is lost, and is computed again.
"""

import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any, TypeVar

from redis import RedisError
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.exceptions import RedisClusterException
from redis.retry import Retry

from engine.storage.chunks import SHUFFLE_GROUPS, Chunks, Headroom
from engine.storage.redis_url import address_of, node_urls

T = TypeVar("T")
HASHES_OF_A_SHUFFLE = 64
_LEFT_ALONE = 5.0  # seconds for which a node that has failed is not tried again
_WHOLE_CLUSTER = ""


class ClusterChunks(Chunks):
    def __init__(self, url: str, prefix: str, limit: int) -> None:
        """`limit` is for each node."""
        self._url = url
        self._prefix = prefix
        self._headrooms: defaultdict[str, Headroom] = defaultdict(lambda: Headroom(limit))  # by node
        self._client: Any = None
        self._failed_at: dict[str, float] = {}  # by node

    def _key(self, group: str, field: str) -> str:
        if not group.startswith(SHUFFLE_GROUPS):
            return self._prefix + group
        token, _, _ = field.partition(":")
        return f"{self._prefix}{group}:{zlib.crc32(token.encode()) % HASHES_OF_A_SHUFFLE}"

    def _keys(self, group: str) -> list[str]:
        if not group.startswith(SHUFFLE_GROUPS):
            return [self._prefix + group]
        return [f"{self._prefix}{group}:{number}" for number in range(HASHES_OF_A_SHUFFLE)]

    def _connected(self) -> RedisCluster:
        """Not before it is needed, since a task may use neither blocks nor shuffles."""
        if self._client is None:
            first, *others = node_urls(self._url)
            self._client = RedisCluster.from_url(
                first,
                startup_nodes=[ClusterNode(*address_of(url)) for url in others],
                require_full_coverage=False,
                protocol=2,
                retry=Retry(NoBackoff(), 1),
                socket_timeout=10,
                socket_connect_timeout=1,
                driver_info=None,
            )
        return self._client

    def _has_failed(self, node: str) -> bool:
        return node in self._failed_at and time.monotonic() < self._failed_at[node] + _LEFT_ALONE

    def _on_its_node(self, key: str, command: Callable[[Any], T]) -> T | None:
        """None if the key's node does not answer."""
        node = _WHOLE_CLUSTER
        try:
            if not self._has_failed(node):
                client = self._connected()
                node = client.get_node_from_key(key).name
                if not self._has_failed(node):
                    return command(client)
        except (RedisError, RedisClusterException):
            self._failed_at[node] = time.monotonic()
        return None

    def write(self, group: str, chunks: dict[str, memoryview]) -> bool:
        key = self._key(group, next(iter(chunks)))

        def write_if_room(client: Any) -> bool:
            node = client.get_node_from_key(key)
            if not self._headrooms[node.name].admits(client.get_redis_connection(node), chunks):
                return False
            client.hset(key, mapping=chunks)
            return True

        return bool(self._on_its_node(key, write_if_room))

    def read(self, group: str, fields: Sequence[str]) -> list[bytes | None]:
        by_key = defaultdict(list)
        for field in fields:
            by_key[self._key(group, field)].append(field)
        found: dict[str, bytes | None] = {}
        for key, own in by_key.items():
            found.update(zip(own, self._on_its_node(key, methodcaller("hmget", key, own)) or ()))
        return list(map(found.get, fields))

    def fields(self, group: str) -> set[str]:
        found: set[str] = set()
        for key in self._keys(group):
            found.update(field.decode() for field in self._on_its_node(key, methodcaller("hkeys", key)) or ())
        return found

    def delete(self, groups: Sequence[str]) -> None:
        """What is on a node that does not answer stays there until the application ends."""
        for group in groups:
            for key in self._keys(group):
                self._on_its_node(key, methodcaller("unlink", key))

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
