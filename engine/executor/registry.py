"""What each running application has been given: a Redis user, keys under one prefix, and a directory."""

import json
import os
import secrets
import shutil
from dataclasses import asdict, dataclass
from typing import Any

from redis import RedisError

from engine.core import events, settings
from engine.core.errors import SetupError
from engine.executor.confinement import policy
from engine.storage.connection import connect
from engine.storage.redis_url import as_user
from engine.storage.store import StoreAccess, key_prefix

_APPLICATIONS = "board:applications"
# No scripts, which could stall Redis, and nothing that lists keys.
_COMMANDS = "blmpop exec hdel hget hincrby hkeys hmget hset hsetnx info multi ping rpush unlink zadd zrangebyscore zrem"


@dataclass(frozen=True)
class Entry:
    id: str
    password: str
    scratch: str
    quota: int
    cluster_quota: int
    working_directory: str
    shares_cluster: bool
    reach: dict[str, list[str]] | None  # what a submission may read and write; an operator's program is not confined

    @property
    def is_submission(self) -> bool:
        return self.reach is not None

    def store_access(self, url: str) -> dict[str, Any]:
        own_url = as_user(url, self.id, self.password)
        return asdict(StoreAccess(self.id, own_url, self.scratch, self.quota, self.cluster_quota))

    def runner_spec(self, url: str) -> dict[str, Any]:
        own = {"HOME": self.working_directory, "TMPDIR": self.scratch} if self.is_submission else {}
        confinement = policy.rules(**self.reach, redis_url=url) if self.reach else None
        return {
            "store": self.store_access(url),
            "directory": self.working_directory,
            "environment": own,
            "confinement": confinement,
        }


def register(redis: Any, entry: Entry) -> None:
    redis.hset(_APPLICATIONS, entry.id, json.dumps(asdict(entry)))
    os.makedirs(os.path.join(entry.scratch, "files"))
    _add_user(redis, entry.id, entry.password)


def _add_user(redis: Any, application: str, password: str) -> None:
    rules = [
        "reset",
        "on",
        f">{password}",
        f"~{key_prefix(application)}*",
        *(f"+{name}" for name in _COMMANDS.split()),
        f"+select|{redis.get_connection_kwargs().get('db', 0)}",
    ]
    redis.execute_command("ACL", "SETUSER", application, *rules)


def check_redis(url: str) -> None:
    """Say at the start, and not at every submission, that this Redis cannot serve applications."""
    try:
        redis = connect(url)
        redis.ping()
    except (RedisError, ValueError) as error:
        raise SetupError(f"The cluster's Redis (KINDLING_REDIS_URL) cannot be reached: {error}") from None
    trial = f"trial-{secrets.token_hex(6)}"
    try:
        redis.execute_command("ACL", "DELUSER", trial)  # first, so that we make no user that we cannot remove
        _add_user(redis, trial, secrets.token_hex(24))
        redis.execute_command("ACL", "DELUSER", trial)
    except RedisError as error:
        raise SetupError(
            "Kindling gives each application a Redis user of its own, so KINDLING_REDIS_URL must name a Redis 7 or "
            f"later, and a user who may run ACL SETUSER and ACL DELUSER. Redis said: {error}"
        ) from None
    finally:
        redis.close()


def find(redis: Any, application: str) -> Entry | None:
    described = redis.hget(_APPLICATIONS, application)
    return Entry(**json.loads(described)) if described else None


def release(redis: Any, application: str, error: str = "") -> None:
    """Take everything back. The user goes first, which cuts off any task that is still writing."""
    if not (entry := find(redis, application)):
        return
    redis.execute_command("ACL", "DELUSER", application)
    cursor = None
    while cursor != 0:
        cursor, keys = redis.scan(cursor or 0, match=key_prefix(application) + "*", count=1000)
        if keys:
            redis.unlink(*keys)
    if not (entry.is_submission and error):  # a failed submission's scratch goes once its writes have been swept
        shutil.rmtree(entry.scratch, ignore_errors=True)
    if entry.shares_cluster:
        events.publish(redis, [events.event("application_ended", error=error)], application)
    redis.hdel(_APPLICATIONS, application)


def memory_used(redis: Any, application: str) -> int:
    """As Redis measures it, whatever the application's own accounts say."""
    pipe = redis.pipeline(transaction=False)
    for key in redis.scan_iter(match=key_prefix(application) + "*", count=1000):
        pipe.memory_usage(key, samples=0)
    return sum(filter(None, pipe.execute()))


def running(redis: Any) -> set[str]:
    return {application.decode() for application in redis.hkeys(_APPLICATIONS)}


def remove_leftovers(redis: Any) -> None:
    """Delete the directories of applications that Redis forgot by restarting."""
    directories = list(settings.scratch_directory().glob("app-*"))
    known = running(redis)  # second, since an application is registered before it has a directory
    for directory in directories:
        if directory.name not in known:
            shutil.rmtree(directory, ignore_errors=True)
