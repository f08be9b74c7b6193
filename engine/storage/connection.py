"""Connections to Redis."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

from redis import ConnectionPool, Redis
from redis.backoff import NoBackoff
from redis.retry import Retry


def connect(url: str, timeout: float | None = 30) -> Redis:
    """A client that never retries: a script whose reply was lost may have run, and must not run twice."""
    pool = ConnectionPool.from_url(
        url, protocol=2, retry=Retry(NoBackoff(), 0), socket_timeout=timeout, socket_connect_timeout=5, driver_info=None
    )
    return Redis.from_pool(pool)


@contextmanager
def held(redis: Redis) -> Iterator[Callable[..., Any]]:
    """A function that sends a command on one connection, for a hot loop: the client's own way costs twice as much."""
    connection: Any = redis.connection_pool.get_connection()

    def send(*command: Any) -> Any:
        connection.send_command(*command, check_health=False)
        return connection.read_response()

    try:
        yield send
    finally:
        redis.connection_pool.release(connection)


def as_user(url: str, user: str, password: str) -> str:
    """The same server, with this user's credentials in place of the URL's own."""
    parts = urlsplit(url)
    query = "&".join(item for item in parts.query.split("&") if not item.startswith(("password=", "username=")))
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{quote(user)}:{quote(password)}@{host}{parts.path}" + (f"?{query}" if query else "")
