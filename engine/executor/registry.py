"""What each running application has been given: a Redis user, keys under one prefix, and a directory."""

import json
import os
import shutil
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from redis import RedisError

from engine.core import events, settings
from engine.core.errors import SetupError
from engine.core.messages.children import Surroundings
from engine.executor import redis_users, store_nodes
from engine.executor.confinement import policy
from engine.storage.connection import connect
from engine.storage.redis_url import as_user
from engine.storage.store import StoreAccess

_APPLICATIONS = "board:applications"


class Reach(TypedDict):
    """The paths of a submission's own that its processes may use."""

    readable: list[str]
    writable: list[str]


@dataclass(frozen=True)
class Entry:
    id: str  # of the application, and the name of its Redis user
    password: str
    scratch: str  # its directory for spill, and for blocks on disk
    quota: int
    cluster_quota: int
    working_directory: str
    shares_cluster: bool  # False for `local[k]`
    reach: Reach | None  # an operator's program is not confined
    home: str | None  # a submission's `~`
    cluster_url: str = ""  # of the store, if that is a Redis Cluster. With this, a slot needs no setting for it.

    @property
    def is_submission(self) -> bool:
        return self.reach is not None

    def store_access(self, url: str) -> dict[str, Any]:
        """The fields of the `StoreAccess` for its driver and its runners."""
        own_url = as_user(url, self.id, self.password)
        cluster_url = self.cluster_url and as_user(self.cluster_url, self.id, self.password)
        return asdict(StoreAccess(self.id, own_url, self.scratch, self.quota, self.cluster_quota, cluster_url))

    def add_user_to_node(self, node: Any) -> None:
        redis_users.add(node, self.id, self.password, is_node=True)

    def runner_surroundings(self, url: str) -> Surroundings:
        if self.reach is None:
            return Surroundings(self.working_directory, variables={}, confinement=None)
        variables = {"HOME": self.home or self.working_directory, "TMPDIR": self.scratch, "USER": "kindling"}
        rules = policy.rules(**self.reach, redis_url=url, store_url=self.cluster_url)
        return Surroundings(self.working_directory, variables, rules)


def register(redis: Any, entry: Entry) -> None:
    redis.hset(_APPLICATIONS, entry.id, json.dumps(asdict(entry)))
    os.makedirs(os.path.join(entry.scratch, "files"))
    redis_users.add(redis, entry.id, entry.password)
    if entry.cluster_url:
        store_nodes.on_each(entry.cluster_url, entry.add_user_to_node)


def check_redis(url: str) -> None:
    """Say at the start, and not at every submission, that this Redis cannot serve applications."""
    try:
        redis = connect(url)
        redis.ping()
    except (RedisError, ValueError) as error:
        raise SetupError(f"The cluster's Redis (KINDLING_REDIS_URL) cannot be reached: {error}") from None
    try:
        redis_users.try_adding(redis)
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
    """Take everything back."""
    entry = find(redis, application)
    if entry is None:
        return
    redis_users.remove(redis, application)
    if entry.cluster_url:
        store_nodes.on_each(entry.cluster_url, lambda node: redis_users.remove(node, application))
    if not (entry.is_submission and error):  # a failed submission's scratch goes once its writes have been swept
        shutil.rmtree(entry.scratch, ignore_errors=True)
    if entry.shares_cluster:
        from engine.core.events.cluster import ApplicationEnded  # here, so that `local[k]` starts sooner

        events.publish(redis, ApplicationEnded(error=error), application)
    redis.hdel(_APPLICATIONS, application)


def running(redis: Any) -> set[str]:
    return {application.decode() for application in redis.hkeys(_APPLICATIONS)}


def remove_leftovers(redis: Any) -> None:
    """Delete the directories of applications that Redis forgot by restarting."""
    directories = list(settings.scratch_directory().glob("app-*"))
    known = running(redis)  # second, since an application is registered before it has a directory
    for directory in directories:
        if directory.name not in known:
            shutil.rmtree(directory, ignore_errors=True)
