"""Connections to Redis."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from redis import ConnectionPool, Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from engine.core.units import KB

IDLE_SECONDS = 1  # the shortest `timeout` after which a server can close an idle connection


class _CheckingPool(ConnectionPool):
    def get_connection(self, *args: Any, **options: Any) -> Any:
        """An idle connection is tried with a PING, which may safely be lost. If it is, the command connects anew."""
        connection = super().get_connection(*args, **options)
        with suppress(RedisError):
            connection.check_health()
        return connection


def connect(url: str, timeout: float | None = 30, tested_after: int = IDLE_SECONDS, read_size: int = 32 * KB) -> Redis:
    """A client that never retries: a script whose reply was lost may have run, and must not run twice."""
    pool = _CheckingPool.from_url(
        url,
        protocol=2,
        retry=Retry(NoBackoff(), 0),
        health_check_interval=tested_after,
        socket_timeout=timeout,
        socket_read_size=read_size,
        socket_connect_timeout=min(timeout or 5, 5),
        driver_info=None,
    )
    return Redis.from_pool(pool)


@contextmanager
def dedicated_connection(redis: Redis) -> Iterator[Callable[..., Any]]:
    """A function that sends a command on one connection, for a hot loop: the client's own way costs twice as much."""
    pool = redis.connection_pool
    connection: Any = pool.get_connection()
    last_sent = time.monotonic()

    def send(*command: Any) -> Any:
        nonlocal connection, last_sent
        if time.monotonic() > last_sent + IDLE_SECONDS:  # the server may have closed it, and the pool checks that
            idle = connection
            connection = pool.get_connection()
            pool.release(idle)
        last_sent = time.monotonic()
        connection.send_command(*command, check_health=False)
        return connection.read_response()

    try:
        yield send
    finally:
        pool.release(connection)
