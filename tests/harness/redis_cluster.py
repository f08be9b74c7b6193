"""A real Redis Cluster, whose nodes can be stopped, restarted and added."""

import secrets
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from redis import RedisError

from engine.storage.connection import connect
from engine.storage.redis_server import find_redis
from tests.harness.service import wait_for

HASH_SLOTS = 16384


class Node:
    def __init__(self, directory: Path, password: str, host: str, ports: Sequence[int], prefix: Sequence[str]) -> None:
        """`prefix` is a command that runs it elsewhere, as in a network namespace."""
        self.host, (self.port, self.bus_port) = host, ports
        directory.mkdir()
        options = {
            "bind": host,
            "port": self.port,
            "cluster-port": self.bus_port,
            "cluster-enabled": "yes",
            "cluster-require-full-coverage": "no",
            "cluster-allow-reads-when-down": "yes",
            "cluster-node-timeout": 2000,
            "requirepass": password,
            "dir": directory,
            "logfile": "log",
            "save": "",
        }
        flags = [text for name, value in options.items() for text in (f"--{name}", str(value))]
        self._command = [*prefix, find_redis(), *flags]
        self.redis: Any = connect(f"redis://default:{password}@{host}:{self.port}", timeout=5)
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self._command)
        wait_for(self.state)

    def state(self) -> dict[str, str]:
        with suppress(RedisError):
            return self.redis.execute_command("CLUSTER INFO")
        return {}

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class RedisCluster:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._password = secrets.token_hex(12)
        self.nodes: list[Node] = []

    @property
    def url(self) -> str:
        return f"redis://default:{self._password}@{','.join(f'{node.host}:{node.port}' for node in self.nodes)}"

    def add_node(self, ports: Sequence[int], host: str = "127.0.0.1", prefix: Sequence[str] = ()) -> Node:
        node = Node(self._directory / f"node-{len(self.nodes)}", self._password, host, ports, prefix)
        for other in self.nodes:
            other.redis.execute_command("CLUSTER", "MEET", node.host, node.port, node.bus_port)
        self.nodes.append(node)
        return node

    def share_out_slots(self) -> None:
        for index, node in enumerate(self.nodes):
            first, end = (HASH_SLOTS * place // len(self.nodes) for place in (index, index + 1))
            node.redis.execute_command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        self.wait_until_whole()

    def wait_until_whole(self) -> None:
        def is_whole(state: dict[str, str]) -> bool:
            return state.get("cluster_state") == "ok" and int(state["cluster_slots_ok"]) == HASH_SLOTS

        wait_for(lambda: all(is_whole(node.state()) for node in self.nodes))

    def move_keys(self, source: Node, target: Node) -> None:
        """Move the hash slots that have keys, as `redis-cli --cluster reshard` does."""
        source_id, target_id = (node.redis.execute_command("CLUSTER", "MYID") for node in (source, target))
        for node in self.nodes:
            wait_for(lambda node=node: len(node.redis.execute_command("CLUSTER", "SHARDS")) == len(self.nodes))
        for key in source.redis.keys("*"):
            slot = source.redis.execute_command("CLUSTER", "KEYSLOT", key)
            target.redis.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
            source.redis.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
            source.redis.migrate(target.host, target.port, [key], 0, 5000, auth=self._password)
            for node in (target, source):
                node.redis.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.stop()
