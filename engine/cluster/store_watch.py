"""A supervisor's watch over its application's use of Redis.

The store spills at its quota, but users' code can write to its keys without going through the store.
"""

import threading
from typing import Any

from engine.core.units import MB
from engine.executor import redis_users, store_nodes
from engine.executor.registry import Entry

SLACK = 64 * MB  # what Redis may use beyond the quotas, for its own needs
_ROUND = 1.0  # seconds between visits to the nodes of a Redis Cluster


class StoreWatch:
    def __init__(self, control: Any, entry: Entry) -> None:
        self._control = control
        self._entry = entry
        self._on_full_nodes = 0  # bytes
        self._stopping = threading.Event()
        # In a thread, since a node that is cut off would hold up the supervisor's beats.
        self._visitor = threading.Thread(target=self._visit_nodes, daemon=True)
        if entry.cluster_url:
            self._visitor.start()

    def is_over_quota(self) -> bool:
        return self._used_if_full(self._control) + self._on_full_nodes > 1.25 * self._entry.quota + SLACK

    def _used_if_full(self, redis: Any) -> int:
        """Measuring is slow, so it waits until the server has more than all the quotas allow."""
        is_full = redis.info("memory")["used_memory"] > self._entry.cluster_quota + SLACK
        return redis_users.memory_used(redis, self._entry.id) if is_full else 0

    def _visit_nodes(self) -> None:
        while not self._stopping.wait(_ROUND):
            self._on_full_nodes = sum(store_nodes.on_each(self._entry.cluster_url, self._visit))

    def _visit(self, node: Any) -> int:
        self._entry.add_user_to_node(node)  # it may be new, or have been restarted
        return self._used_if_full(node)

    def stop(self) -> None:
        self._stopping.set()
        if self._visitor.is_alive():
            self._visitor.join()
