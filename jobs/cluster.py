"""The service's connection to the cluster."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from redis import RedisError

from engine.core import settings
from engine.core.errors import SetupError
from engine.executor.confinement.policy import WARNING_KEY
from engine.scheduler.board import Board
from engine.storage.connection import connect
from jobs.driver.protocol import DISPATCHER_BELL, alive_key
from jobs.errors import Unavailable

UNREACHABLE = (RedisError, SetupError)


@cache
def board() -> Board:
    return Board(connect(settings.redis_url(), timeout=10))


@contextmanager
def reached() -> Iterator[None]:
    """Turn a failure to reach Redis into a refusal of the request, for work that cannot wait until it is back."""
    try:
        yield
    except UNREACHABLE:
        raise Unavailable("The cluster cannot be reached just now. Try again in a moment.") from None


def ring_dispatcher() -> None:
    """Wake the dispatcher at once. This may fail, since it looks at the database every second anyway."""
    with suppress(*UNREACHABLE):
        board().redis.pipeline().lpush(DISPATCHER_BELL, "").ltrim(DISPATCHER_BELL, 0, 0).execute()


def confinement_warning() -> str:
    """What the workers say is lacking in how users' code is confined, if anything."""
    with suppress(*UNREACHABLE):
        return (board().redis.get(WARNING_KEY) or b"").decode()
    return ""


def missing_parts() -> list[str]:
    """What would have to be running for a job to run, and is not."""
    try:
        missing = [name for name in ("dispatcher", "recorder", "drivers") if not board().redis.exists(alive_key(name))]
        return missing if board().load().slots else [*missing, "slots"]
    except UNREACHABLE:
        return ["redis"]
