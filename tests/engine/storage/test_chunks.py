"""Whether a Redis has room for a write, while others are writing to it too."""

from engine.core.units import GB, MB
from engine.storage.chunks import RedisChunks
from tests.harness.service import wait_for


def megabytes(count):
    return {"token:0": memoryview(bytes(count * MB))}


def test_near_the_limit_another_s_write_counts_at_once(redis):
    limit = redis.info("memory")["used_memory"] + 20 * MB
    ours, theirs = RedisChunks(redis, "ours:", limit), RedisChunks(redis, "theirs:", limit)
    assert ours.write("first", megabytes(1)) and theirs.write("first", megabytes(10))
    assert not ours.write("second", megabytes(10))
    theirs.delete(["first"])
    assert wait_for(lambda: ours.write("second", megabytes(10)))


def test_far_from_the_limit_it_is_not_asked_for_every_write(redis):
    chunks = RedisChunks(redis, "ours:", 4 * GB)
    redis.config_resetstat()
    assert all(chunks.write("group", megabytes(1)) for _ in range(50))
    assert redis.info("commandstats")["cmdstat_info"]["calls"] < 25
