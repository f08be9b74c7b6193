"""An application's user and keys on one Redis server, be that the control Redis or a node of the store."""

import secrets
from typing import Any

from engine.storage.store import key_prefix

# No scripts, which could stall Redis, and nothing that lists keys.
_COMMANDS = "blmpop exec hdel hget hincrby hkeys hmget hset hsetnx info multi ping rpush unlink zadd zrangebyscore zrem"
_ON_A_NODE = "asking cluster|slots command hkeys hmget hset info ping unlink"  # with what a cluster's client needs


def add(redis: Any, application: str, password: str, is_node: bool = False) -> None:
    commands = _ON_A_NODE if is_node else f"{_COMMANDS} select|{redis.get_connection_kwargs().get('db', 0)}"
    rules = ["reset", "on", f">{password}", f"~{key_prefix(application)}*", *(f"+{name}" for name in commands.split())]
    redis.execute_command("ACL", "SETUSER", application, *rules)


def try_adding(redis: Any, is_node: bool = False) -> None:
    """It raises RedisError if this connection may not manage users."""
    trial = f"trial-{secrets.token_hex(6)}"
    redis.execute_command("ACL", "DELUSER", trial)  # first, so that we make no user that we cannot remove
    add(redis, trial, secrets.token_hex(24), is_node)
    redis.execute_command("ACL", "DELUSER", trial)


def remove(redis: Any, application: str) -> None:
    """Its rights go first, which stops any task that is still writing. Its name goes last, and marks what is left."""
    redis.execute_command("ACL", "SETUSER", application, "reset")
    cursor = None
    while cursor != 0:
        cursor, keys = redis.scan(cursor or 0, match=key_prefix(application) + "*", count=1000)
        pipe = redis.pipeline(transaction=False)
        for key in keys:  # one by one, since a node refuses a command whose keys are in different hash slots
            pipe.unlink(key)
        pipe.execute()
    redis.execute_command("ACL", "DELUSER", application)


def memory_used(redis: Any, application: str) -> int:
    """As Redis measures it, whatever the application's own accounts say."""
    pipe = redis.pipeline(transaction=False)
    for key in redis.scan_iter(match=key_prefix(application) + "*", count=1000):
        pipe.memory_usage(key, samples=0)
    return sum(size or 0 for size in pipe.execute())  # None for a key that has gone meanwhile
