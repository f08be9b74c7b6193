"""Managing the nodes of the store's Redis Cluster. It shares no users between them, and a restart forgets a node's."""

from collections.abc import Callable, Container
from contextlib import closing, suppress
from typing import Any, TypeVar

from redis import RedisError

from engine.core.errors import SetupError
from engine.executor import redis_users
from engine.storage.connection import connect
from engine.storage.redis_url import at_address, node_urls

T = TypeVar("T")
_PATIENCE = 1  # seconds. A node that takes longer is dealt with at a later round.


def _addresses(url: str) -> list[str]:
    """Of the nodes that are thought to be up, with replicas and those that have no hash slots yet."""
    problem = None
    for seed in node_urls(url):
        try:
            with closing(connect(seed, _PATIENCE)) as redis:
                nodes: Any = redis.execute_command("CLUSTER NODES")
        except RedisError as error:
            problem = error
        else:
            return [address for address, node in nodes.items() if "fail" not in node["flags"]]
    raise RedisError(problem)


def on_each(url: str, action: Callable[[Any], T]) -> list[T]:
    """The action's results, for the nodes that answer."""
    results = []
    with suppress(RedisError):
        for address in _addresses(url):
            with suppress(RedisError), closing(connect(at_address(url, address), _PATIENCE)) as redis:
                results.append(action(redis))
    return results


def check(url: str) -> None:
    """Say at the start that this is no cluster that can serve applications."""
    try:
        for address in _addresses(url):
            with closing(connect(at_address(url, address), _PATIENCE)) as redis:
                redis_users.try_adding(redis, is_node=True)
    except (RedisError, ValueError) as error:
        raise SetupError(
            "KINDLING_STORE_URL must name a Redis Cluster whose nodes can be reached, and a user who may run "
            f"ACL SETUSER and ACL DELUSER on each. Redis said: {error}"
        ) from None


def remove_leftovers(url: str, running: Callable[[], Container[str]]) -> None:
    """Remove the applications that ended while a node could not be reached."""

    def sweep(redis: Any) -> None:
        users = [user for user in redis.acl_users() if user.startswith("app-")]
        still_running = running()  # second, since an application is registered before it has a user
        for user in users:
            if user not in still_running:
                redis_users.remove(redis, user)

    on_each(url, sweep)
