"""Faults that people cause on purpose, so that a class can watch lineage repair them."""

from collections.abc import Iterable

from engine.core.messages import inbox
from engine.executor import registry
from engine.storage.store import key_prefix
from jobs import cluster
from jobs.errors import Conflict
from jobs.models import Block


def drop_blocks(blocks: Iterable[Block]) -> int:
    """Each application's own driver drops them, since a block's description is a pickle that only it may read."""
    with cluster.reached():
        redis = cluster.board().redis
        running = registry.running(redis)
        doomed = [block for block in blocks if block.application_id in running and (block.memory or block.disk)]
        for block in doomed:
            message = inbox.DropBlock(block.rdd, block.partition)
            redis.rpush(key_prefix(block.application_id) + inbox.KEY, inbox.encode(message))
    return len(doomed)


def kill_executor(name: str) -> int:
    """Blocks live in Redis and would survive it, so those that it used last are dropped, as Spark would lose them."""
    with cluster.reached():
        if not cluster.board().kill(name):
            raise Conflict("That executor has already gone.")
    return drop_blocks(Block.objects.filter(slot=name, application__ended=None))
